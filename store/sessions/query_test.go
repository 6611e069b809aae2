package sessions

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var queryNow = time.Date(2025, 6, 15, 12, 0, 0, 0, time.FixedZone("", 2*3600))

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
