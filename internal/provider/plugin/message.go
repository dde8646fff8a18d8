package plugin

import (
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// message reads and writes a protocol message by field name. A wrong name is a bug, and panics.
type message struct{ m protoreflect.Message }

// fields is the content of a request: scalars, bytes, a string map, nested fields or a list of encoded values.
type fields map[protoreflect.Name]any

func newMessage(descriptor protoreflect.MessageDescriptor) message {
	messageType, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	if err != nil {
		panic(fmt.Sprintf("message %s: %v", descriptor.FullName(), err))
	}
	return message{messageType.New()}
}

func parseMessage(descriptor protoreflect.MessageDescriptor, encoded []byte) (message, error) {
	parsed := newMessage(descriptor)
	return parsed, proto.Unmarshal(encoded, parsed.m.Interface())
}

func (m message) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.m.Descriptor().Fields().ByName(name)
}

func (m message) set(content fields) message {
	for name, value := range content {
		field := m.field(name)
		switch value := value.(type) {
		case fields:
			message{m.m.Mutable(field).Message()}.set(value)
		case map[string]string:
			entries := m.m.Mutable(field).Map()
			for key, text := range value {
				entries.Set(protoreflect.ValueOfString(key).MapKey(), protoreflect.ValueOfString(text))
			}
		case [][]byte: // A list of encoded values.
			list := m.m.Mutable(field).List()
			for _, encoded := range value {
				message{list.AppendMutable().Message()}.set(fields{"msgpack": encoded})
			}
		default:
			m.m.Set(field, protoreflect.ValueOf(value))
		}
	}
	return m
}

// has is false, too, for a field that this version of the protocol lacks.
func (m message) has(name protoreflect.Name) bool {
	field := m.field(name)
	return field != nil && m.m.Has(field)
}

func (m message) text(name protoreflect.Name) string  { return m.m.Get(m.field(name)).String() }
func (m message) bytes(name protoreflect.Name) []byte { return m.m.Get(m.field(name)).Bytes() }
func (m message) flag(name protoreflect.Name) bool    { return m.m.Get(m.field(name)).Bool() }
func (m message) number(name protoreflect.Name) int64 { return m.m.Get(m.field(name)).Int() }

func (m message) child(name protoreflect.Name) message {
	return message{m.m.Get(m.field(name)).Message()}
}

// enum is the name of an enumerated value, or empty for one from a later protocol.
func (m message) enum(name protoreflect.Name) protoreflect.Name {
	field := m.field(name)
	if value := field.Enum().Values().ByNumber(m.m.Get(field).Enum()); value != nil {
		return value.Name()
	}
	return ""
}

func (m message) each(name protoreflect.Name) iter.Seq[message] {
	list := m.m.Get(m.field(name)).List()
	return func(yield func(message) bool) {
		for i := range list.Len() {
			if !yield(message{list.Get(i).Message()}) {
				return
			}
		}
	}
}
