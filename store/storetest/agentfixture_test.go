package storetest_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
)

func TestAnUnpackedFixtureNamesOnlyItsNewFolder(t *testing.T) {
	for _, name := range []string{"claude-code", "codex", "openclaw"} {
		t.Run(name, func(t *testing.T) {
			r := storetest.AgentFixture(t, name)
			files := storetest.Digest(t, r.User)
			for file := range files {
				// SQLite keeps old text in its free space.
				if text := file + storetest.Read(t, r.Path(file)); !strings.HasSuffix(file, ".sqlite") && strings.Contains(text, "home/sam") {
					t.Errorf("%s names the recorded folder", file)
				}
			}
			for _, file := range r.NextSession[0].MemoryFiles {
				storetest.Read(t, file.Path)
			}
		})
	}
}
