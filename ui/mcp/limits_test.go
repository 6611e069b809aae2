package mcp_test

import (
	"strings"
	"testing"

	"cairn/ui/cli"
)

func TestALineThatIsTooLongCostsOnlyThatLine(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	params := `"params":{"id":9,"text":"` + strings.Repeat("x", 17<<20) + `","last":{"id":9}}`
	for line, id := range map[string]string{
		`{"jsonrpc":"2.0","id":"a","method":"ping",` + params + `}`: `"a"`,
		`{"method":"ping",` + params + `,"jsonrpc":"2.0","id":1}`:   `1`,
		`{"jsonrpc":"2.0","method":"ping",` + params + `}`:          `null`,
	} {
		in := strings.NewReader(line + "\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		var out, errs strings.Builder
		if status := cli.Run(t.Context(), "test", []string{"mcp", "--home", t.TempDir()}, in, &out, &errs); status != 0 {
			t.Errorf("status %d: %s", status, &errs)
		}
		wantContains(t, out.String(), `smaller calls"},"id":`+id, `"id":2,"result"`)
	}
}
