package protocol

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/theory/jsonpath"
	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
)

func drawValue(t *rapid.T, depth int) any {
	inner := rapid.Custom(func(t *rapid.T) any { return drawValue(t, depth-1) })
	switch rapid.IntRange(0, min(depth, 2)).Draw(t, "kind") {
	case 0:
		return float64(rapid.IntRange(0, 3).Draw(t, "number"))
	case 1:
		return rapid.SliceOfN(inner, 0, 3).Draw(t, "array")
	default:
		return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), inner, 0, 3).Draw(t, "object")
	}
}

func sortedTexts(nodes []any) (texts []string) {
	for _, node := range nodes {
		text, _ := json.Marshal(node)
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return texts
}

func TestAWalkFindsWhatTheLibraryDoes(t *testing.T) {
	segments := rapid.SampledFrom([]string{".a", ".*", "[0]", "[-1]", "[1:]", "['b',*]", "..a", "..*", "..[0]", "[?@>1]", "..[?@.a]", "[?@==$.a]"})
	rapid.Check(t, func(t *rapid.T) {
		path := jsonpath.MustParse("$" + strings.Join(rapid.SliceOfN(segments, 1, 3).Draw(t, "path"), ""))
		value := drawValue(t, 5)
		found, err := follow(path.Query(), value)
		if got, want := sortedTexts(found), sortedTexts(path.Select(value)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	})
}

func TestMatchesComeByNameAndBeforeThoseBeneathThem(t *testing.T) {
	value, _ := event.OfJSON(`{"z":{"v":4},"v":1,"b":[{"v":2},{"v":3}]}`)
	for path, want := range map[string]string{"$..v": "[1,2,3,4]", "$.*": `[[{"v":2},{"v":3}],1,{"v":4}]`, "$.b[1,0].*": "[3,2]"} {
		s, _ := newSelector(path)
		if got, err := s.pick(value, false); got.String() != want {
			t.Errorf("%s: got %v and %v, want %s", path, got, err, want)
		}
	}
}
