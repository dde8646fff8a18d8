package state

import (
	"fmt"
	"slices"

	"berth/internal/lang/addr"
)

// Rename returns the state with instances at new addresses, deposed objects included.
// Records that depend on them follow, so that destroy order survives.
func (s *State) Rename(to map[addr.Instance]addr.Instance) (*State, error) {
	renamed := s.Clone()
	if len(to) == 0 {
		return renamed, nil
	}
	clear(renamed.Objects)
	blocks, occupied := map[addr.Block][]addr.Block{}, map[addr.Block]bool{}
	for at, object := range s.Objects {
		from := at.Instance
		if next, moves := to[from]; moves {
			at.Instance = next
			if !slices.Contains(blocks[from.Static()], next.Static()) {
				blocks[from.Static()] = append(blocks[from.Static()], next.Static())
			}
		}
		if renamed.Objects[at] != nil {
			return nil, fmt.Errorf("two objects would both be at %s", at)
		}
		renamed.Objects[at], occupied[at.Static()] = object, true
	}
	for at, object := range renamed.Objects {
		if !slices.ContainsFunc(object.Dependencies, func(block addr.Block) bool { return blocks[block] != nil }) {
			continue
		}
		edited := *object
		edited.Dependencies, edited.After = nil, nil
		for _, block := range object.Dependencies {
			edited.Dependencies = append(edited.Dependencies, blocks[block]...)
			if blocks[block] == nil || occupied[block] {
				edited.Dependencies = append(edited.Dependencies, block)
			}
		}
		slices.SortFunc(edited.Dependencies, addr.Block.Compare)
		edited.Dependencies = slices.Compact(edited.Dependencies)
		renamed.Objects[at] = &edited // With no After, each dependency counts as a whole, which is always safe.
	}
	return renamed, nil
}
