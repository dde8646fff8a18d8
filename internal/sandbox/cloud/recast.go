package cloud

import "encoding/json"

// Recast copies the like-named fields of one SDK struct into a new one, deeply. AWS often has a
// request and a response shape for the same thing. Neither may hold a union or a document.
func Recast[To any](from any) *To {
	to := new(To)
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		panic(err) // The two shapes do not fit, which is a fault of the model.
	}
	return to
}
