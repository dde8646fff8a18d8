package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"berth/internal/aws/attr"
	"berth/internal/aws/catalog"
)

var plainTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+@-]*$`) })

func tagLimits(c *check) {
	tags := c.get("tags_all") // This includes the provider's default_tags.
	if tags.Unknown() {
		tags = c.get("tags")
	}
	if !present(tags) || !c.changes("tags_all") {
		return
	}
	report := func(reason, remedy string) { c.report(reason, remedy, at(c.get("tags")), at(c.get("tags_all"))) }
	if n := len(slices.DeleteFunc(tags.Each(), attr.Value.Null)); n > 50 {
		report(fmt.Sprintf("It has %d tags, with any default_tags, and AWS takes 50.", n), "Remove some.")
	}
	folded := map[string]bool{}
	for name, element := range tags.Elements() {
		key, value := name.AsString(), attr.Value{Value: element}
		if value.Null() {
			continue
		}
		tag := "The tag " + strconv.Quote(key)
		if c.secret("tags") || c.secret("tags_all") {
			tag = "A tag"
		}
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(value.Text()) > 256:
			report(tag+" does not fit: a key has 1 to 128 characters, and a value at most 256.", "Change it to fit.")
		case catalog.Of(c.Type).PlainTags && !plainTag().MatchString(key+value.Text()):
			report(tag+" holds more than letters, digits, spaces and _.:/=+-@, which is all that this service takes.",
				"Leave the other characters out.")
		case strings.HasPrefix(c.Type, "aws_iam_") && folded[strings.ToLower(key)]:
			report(tag+" differs from another by case alone, and to IAM they are one.", "Keep one of them.")
		}
		folded[strings.ToLower(key)] = true
	}
}
