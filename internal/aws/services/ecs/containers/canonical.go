package containers

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Object is a JSON object. Its values are strings, bools, int64s, []any and Objects.
type Object = map[string]any

// JSON writes the definitions as the official provider stores them: containers, variables,
// secrets and keys sorted, and all else as it is.
func (d Definitions) JSON() string {
	sorted := slices.SortedStableFunc(slices.Values(d), func(a, b types.ContainerDefinition) int { return byName(a.Name, b.Name) })
	for i := range sorted {
		c := &sorted[i]
		c.Environment, c.Secrets = slices.Clone(c.Environment), slices.Clone(c.Secrets)
		slices.SortStableFunc(c.Environment, func(a, b types.KeyValuePair) int { return byName(a.Name, b.Name) })
		slices.SortStableFunc(c.Secrets, func(a, b types.Secret) int { return byName(a.Name, b.Name) })
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain(reflect.ValueOf(sorted))) // Plain values always encode.
	return strings.TrimSuffix(text.String(), "\n")
}

func byName(a, b *string) int { return cmp.Compare(aws.ToString(a), aws.ToString(b)) }

// plain gives an SDK value as JSON values, or nil for one that is absent.
func plain(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Interface:
		if member, ok := v.Interface().(*types.SharingStrategyMemberNvidiaMps); ok {
			return plain(reflect.ValueOf(sharingStrategy{&member.Value}))
		}
		return nil
	case reflect.Pointer:
		return plain(v.Elem())
	case reflect.Struct:
		object := Object{}
		for name, field := range members(v) {
			// A limit of zero is a choice, and the only number that the SDK always sends.
			if !field.IsZero() || strings.HasSuffix(name, "Limit") {
				object[name] = plain(field)
			}
		}
		return object
	case reflect.Map:
		object := Object{}
		for key, value := range v.Seq2() {
			object[key.String()] = plain(value)
		}
		return object
	case reflect.Slice:
		list := []any{}
		for _, element := range v.Seq2() {
			list = append(list, plain(element))
		}
		return list
	case reflect.String:
		return v.String()
	case reflect.Bool:
		return v.Bool()
	}
	return v.Int()
}

// Canonical gives what the definitions mean, so that two that mean the same are deeply equal.
// Containers are keyed by name, as are their environment and secrets. A setting that is empty or
// at ECS's default is left out. The network mode is the task's, and may be empty.
func (d Definitions) Canonical(mode types.NetworkMode) map[string]Object {
	canonical := map[string]Object{}
	for _, definition := range d {
		c := plain(reflect.ValueOf(definition)).(Object)
		for _, name := range []string{"name", "essential", "environment", "secrets"} {
			delete(c, name)
		}
		dropDefaults(c, mode)
		prune(c)

		if definition.Essential != nil && !*definition.Essential {
			c["essential"] = false
		}
		// Of two variables with one name, a container sees the later.
		environment, secrets := Object{}, Object{}
		for _, variable := range definition.Environment {
			environment[aws.ToString(variable.Name)] = aws.ToString(variable.Value)
		}
		for _, secret := range definition.Secrets {
			secrets[aws.ToString(secret.Name)] = aws.ToString(secret.ValueFrom)
		}
		for name, keyed := range map[string]Object{"environment": environment, "secrets": secrets} {
			if len(keyed) > 0 {
				c[name] = keyed
			}
		}
		canonical[aws.ToString(definition.Name)] = c
	}
	return canonical
}

func dropDefaults(c Object, mode types.NetworkMode) {
	drop := func(parent any, defaults Object) {
		object, _ := parent.(Object)
		for name, fallback := range defaults {
			if object[name] == fallback {
				delete(object, name)
			}
		}
	}
	drop(c, Object{"versionConsistency": "enabled"})
	drop(c["healthCheck"], Object{"interval": int64(30), "timeout": int64(5), "retries": int64(3), "startPeriod": int64(0)})
	drop(c["restartPolicy"], Object{"restartAttemptPeriod": int64(300)})
	if c["firelensConfiguration"] != nil {
		drop(c, Object{"user": "0"})
	}
	ports, _ := c["portMappings"].([]any)
	for _, element := range ports {
		port := element.(Object)
		if protocol, ok := port["protocol"].(string); ok {
			port["protocol"] = strings.ToLower(protocol)
		}
		drop(port, Object{"protocol": "tcp", "hostPort": int64(0)})
		if mode == types.NetworkModeAwsvpc || mode == types.NetworkModeHost {
			drop(port, Object{"hostPort": port["containerPort"]})
		}
	}
}

// prune removes the settings that say nothing, and reports whether the value itself says nothing.
// The entries of labels and options are the user's own, and an empty one counts.
func prune(value any) (empty bool) {
	switch value := value.(type) {
	case Object:
		for name, member := range value {
			if free, isFree := member.(Object); isFree && len(free) > 0 && (name == "options" || name == "dockerLabels") {
				continue
			}
			if prune(member) {
				delete(value, name)
			}
		}
		return len(value) == 0
	case []any:
		for _, element := range value {
			prune(element)
		}
		return len(value) == 0
	}
	return value == nil || value == "" || value == false
}

// Equivalent reports whether two texts are valid and define the same containers.
func Equivalent(a, b string, mode types.NetworkMode) bool {
	x, errA := Parse(a)
	y, errB := Parse(b)
	return errA == nil && errB == nil && len(x) == len(y) && reflect.DeepEqual(x.Canonical(mode), y.Canonical(mode))
}

// Differences names, sorted, the settings in which two canonical containers differ. Each variable and secret is named by itself.
func Differences(a, b Object) (settings []string) {
	for _, name := range unionOfKeys(a, b) {
		x, _ := a[name].(Object)
		y, _ := b[name].(Object)
		kind, isKeyed := map[string]string{"environment": "variable ", "secrets": "secret "}[name]
		switch {
		case isKeyed:
			for _, key := range unionOfKeys(x, y) {
				if x[key] != y[key] {
					settings = append(settings, kind+key)
				}
			}
		case !reflect.DeepEqual(a[name], b[name]):
			settings = append(settings, name)
		}
	}
	return settings
}

func unionOfKeys(a, b Object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
