package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
)

// helpGroup is a heading in a command's help, and the names of the commands under it.
type helpGroup struct{ title, names string }

// helpGroups has the headings of each long list of commands, the most used first.
var helpGroups = map[string][]helpGroup{
	"cairn": {
		{"Every day", "memory skills sessions changes search context"},
		{"Look after a home", "doctor insights profile"},
		{"Other kinds of memory", "engrams honcho scratchpad"},
		{"Set up", "agents mcp completion help"},
	},
	"cairn memory": {
		{"Read", "list read search why history"},
		{"Correct", "add edit patch replace remove move undo redo restore"},
		{"Keep in order", "tidy suggest pending check repair split purge"},
		{"For scripts and agents", "apply write backfill"},
	},
	"cairn skills": {
		{"Read", "list view history unused audit invoke"},
		{"Write", "create edit patch delete undo redo fix setup suggest"},
		{"Turn on and off", "enable disable"},
		{"Archive and pin (Hermes, Sero)", "archive archived restore pin unpin"},
		{"Install and share", "search browse inspect install check update uninstall quarantine tap publish"},
	},
	"cairn sessions": {
		{"Find and read", "list search show stats export"},
		{"Name and import (Hermes)", "rename title import"},
		{"Clear out (Hermes)", "delete prune trash restore shrink"},
		{"Record another agent's conversations", "new append end rollover route"},
	},
}

// otherSpellings are Sero's names for what other commands do. They work, and the help leaves them out.
var otherSpellings = []string{"cairn memory_search", "cairn memory-log"}

// hostOnly are the commands that fail as unsupported for every agent that is a [store.Layout.Guest]. Their help says so.
var hostOnly = map[string]string{
	"cairn":          "honcho scratchpad",
	"cairn memory":   "backfill",
	"cairn profile":  "export import",
	"cairn sessions": "import rename title delete prune trash restore shrink new append end rollover route",
	"cairn skills":   "invoke setup publish archive archived restore pin unpin",
}

// notForGuests returns the sentence that ends the help of a command in [hostOnly].
func notForGuests() string {
	var names []string
	for _, a := range app.Agents() {
		if a.Layout().Guest {
			names = append(names, a.Name())
		}
	}
	return "Not for " + english.WordSeries(names, "or") + "."
}

// groupCommands puts the commands below parent under their headings, and marks those that some agents lack.
func groupCommands(parent *cobra.Command) {
	groups := helpGroups[parent.CommandPath()]
	for _, group := range groups {
		parent.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
	}
	for _, cmd := range parent.Commands() {
		for _, group := range groups {
			if slices.Contains(strings.Fields(group.names), cmd.Name()) {
				cmd.GroupID = group.title
			}
		}
		if slices.Contains(strings.Fields(hostOnly[parent.CommandPath()]), cmd.Name()) {
			cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + "\n\n" + notForGuests()
		}
		cmd.Hidden = cmd.Hidden || slices.Contains(otherSpellings, cmd.CommandPath())
		groupCommands(cmd)
	}
}
