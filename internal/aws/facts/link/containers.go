package link

import (
	"slices"
	"sync"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/services/ecs/containers"
	"berth/internal/provider/relate"
)

// ContainerJSON is what a task definition's container_definitions says. It is shared, and must not be changed.
type ContainerJSON struct {
	Valid       bool // False if the text is unknown or cannot be read, and then there is nothing else.
	Definitions containers.Definitions
	UnknownKeys []containers.Problem
}

// readings holds a func() ContainerJSON for each text, since dozens of facts ask about each task definition.
var readings sync.Map

// ReadContainers parses each distinct text once.
func ReadContainers(task *relate.Object) ContainerJSON {
	text := attr.Of(task).Get("container_definitions").Text()
	if text == "" {
		return ContainerJSON{}
	}
	reading, found := readings.Load(text)
	if !found {
		reading, _ = readings.LoadOrStore(text, sync.OnceValue(func() ContainerJSON {
			definitions, unknownKeys, err := containers.Read(text)
			return ContainerJSON{Valid: err == nil, Definitions: definitions, UnknownKeys: unknownKeys}
		}))
	}
	return reading.(func() ContainerJSON)()
}

// Containers gives a shallow copy of a task definition's containers; none if they are unknown or not valid.
func Containers(task *relate.Object) containers.Definitions {
	return slices.Clone(ReadContainers(task).Definitions)
}
