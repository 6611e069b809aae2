package sessions

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
)

var queryNow = time.Date(2025, 6, 15, 12, 0, 0, 0, time.FixedZone("", 2*3600))

func TestTimesAreDatesMomentsOrAges(t *testing.T) {
	for text, want := range map[string]string{
		"2025-03-05":                "2025-03-04T22:00:00Z",
		"2025-03-05 09:30":          "2025-03-05T07:30:00Z",
		"2025-03-05T09:30:00-05:00": "2025-03-05T14:30:00Z",
		"2025-03-05t09:30:00.5z":    "2025-03-05T09:30:00Z",
		"90m":                       "2025-06-15T08:30:00Z",
		"3d":                        "2025-06-12T10:00:00Z",
		"1.5D":                      "2025-06-13T22:00:00Z",
		"1mo":                       "2025-05-16T10:00:00Z",
	} {
		if got, err := ParseTime(text, queryNow); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "3", "d", "-3d", "3x", "2025-13-01", "soon"} {
		if _, err := ParseTime(text, queryNow); !store.Is(err, store.BadArguments) {
			t.Errorf("%q gives %v, want bad_arguments", text, err)
		}
	}
	if got, err := ParseTime("99999999999999y", queryNow); err != nil || got.Year() > 1900 {
		t.Errorf("a vast age is %v (%v), want the distant past", got, err)
	}
}

func TestSearchBoxTextHoldsFilters(t *testing.T) {
	endOfDay := time.Date(2025, 6, 1, 23, 59, 59, 999999000, queryNow.Location())
	for text, want := range map[string]Query{
		"source:cli Role:user docker": {Text: "docker", Source: "cli", Role: User},
		"docker since:3d":             {Text: "docker ", Since: queryNow.Add(-3 * day)},
		"until:2025-06-01":            {Until: endOfDay},
		"a role:as":                   {Text: "a ", Role: Assistant},
		"a role:":                     {Text: "a "},
		"a since:2025-0":              {Text: "a "},
		`"the role:user x" resource:`: {Text: `"the role:user x" resource:`},
		"source: unknown":             {Text: "source: unknown"},
		"role:cat a":                  {Text: "a", ignored: []string{`role: is ignored, because "cat" is not a role`}},
	} {
		if diff := cmp.Diff(want, ParseQuery(text, queryNow), cmp.AllowUnexported(Query{})); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}
