package native

import (
	"context"
	"go/types"
	"slices"
	"strings"
	"testing"

	code "berth/test/source"
)

// pageThrough answers each request with the next of the pages, and gives the requests.
func pageThrough[In, Page any](t *testing.T, pages ...Page) (requests []In, _ error) {
	operation := func(_ context.Context, in *In, _ ...struct{}) (*Page, error) {
		if requests = append(requests, *in); len(requests) > len(pages) {
			t.Fatal("it asks for a page after the last")
		}
		return &pages[len(requests)-1], nil
	}
	_, err := List[string](&Call{Context: t.Context()}, operation, new(In))
	return requests, err
}

func TestPagesFollowEachKindOfToken(t *testing.T) {
	t.Run("S3 echoes the request's token", func(t *testing.T) {
		type request struct{ ContinuationToken *string }
		type page struct{ ContinuationToken, NextContinuationToken *string }
		sent, err := pageThrough[request](t, page{nil, new("a")}, page{new("a"), nil})
		if err != nil || len(sent) != 2 || *sent[1].ContinuationToken != "a" {
			t.Errorf("sent %v: %v", sent, err)
		}
	})
	t.Run("Route 53 has several", func(t *testing.T) {
		type request struct {
			StartRecordName *string
			StartRecordType string
		}
		type page struct {
			NextRecordName *string
			NextRecordType string
		}
		sent, err := pageThrough[request](t, page{new("a."), "A"}, page{new("a."), "TXT"}, page{})
		if err != nil || len(sent) != 3 || *sent[2].StartRecordName != "a." || sent[2].StartRecordType != "TXT" {
			t.Errorf("sent %v: %v", sent, err)
		}
	})
	t.Run("DynamoDB's is a map", func(t *testing.T) {
		type request struct{ ExclusiveStartKey map[string]int }
		type page struct{ LastEvaluatedKey map[string]int }
		sent, err := pageThrough[request](t, page{map[string]int{"id": 7}}, page{})
		if err != nil || len(sent) != 2 || sent[1].ExclusiveStartKey["id"] != 7 {
			t.Errorf("sent %v: %v", sent, err)
		}
	})
}

func TestAListingThatCannotGoOnFails(t *testing.T) {
	type message struct{ NextToken *string }
	if _, err := pageThrough[message](t, message{new("a")}, message{new("a")}); err == nil || !strings.Contains(err.Error(), "same page twice") {
		t.Errorf("a repeated token gives %v", err)
	}
	type strange struct{ Cursor *string }
	if _, err := pageThrough[strange](t, strange{new("a")}); err == nil || !strings.Contains(err.Error(), "continues a listing") {
		t.Errorf("an unknown token gives %v", err)
	}
}

// List and Pages find members by reflection, so the compiler cannot tell that an operation has them.
func TestEveryListingHasItsItemsAndAToken(t *testing.T) {
	program, listings := code.Load(t, "berth/internal/aws/..."), 0
	for name, instance := range program.Instances {
		function, arguments := program.Uses[name], slices.Collect(instance.TypeArgs.Types())
		if function.Pkg().Path() != "berth/internal/aws/native" || function.Name() != "List" && function.Name() != "Pages" {
			continue
		}
		request, page := arguments[len(arguments)-3], arguments[len(arguments)-2]
		members, concrete := page.Underlying().(*types.Struct)
		if !concrete {
			continue
		}
		listings++
		if !slices.ContainsFunc(pageTokens, func(names [2]string) bool {
			given, _, _ := types.LookupFieldOrMethod(page, false, nil, names[0])
			sent, _, _ := types.LookupFieldOrMethod(request, false, nil, names[1])
			return given != nil && sent != nil && types.Identical(given.Type(), sent.Type())
		}) {
			t.Errorf("%s: pageTokens has no token of %s", program.Positions.Position(name.Pos()), page)
		}
		lists := slices.DeleteFunc(slices.Collect(members.Fields()), func(member *types.Var) bool {
			return !types.Identical(member.Type(), types.NewSlice(arguments[0]))
		})
		if function.Name() == "List" && len(lists) != 1 {
			t.Errorf("%s: %s has %d lists of %s", program.Positions.Position(name.Pos()), page, len(lists), arguments[0])
		}
	}
	if listings == 0 {
		t.Error("no listing was found")
	}
}
