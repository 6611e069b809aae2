package profile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
)

// Imported is the result of [Import].
type Imported struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Files    int       `json:"files"`
	Flagged  []Flagged `json:"flagged"`
	Warnings []string  `json:"warnings"`
}

// Import unpacks the archive at file as a new profile beside home's others, and audits it. An empty name
// means that of the archive's folder. The profile appears whole or not at all, and a failure leaves nothing behind.
//
// It is Conflict if the profile exists, BadArguments for a name that Hermes would refuse, Damaged
// for a broken archive, Blocked for one that reaches outside its folder, and TooLong for one that
// unpacks to too much.
func Import(ctx context.Context, home store.Home, file, name string, audit Auditor, progress store.Progress) (done Imported, err error) {
	if err := cmp.Or(
		home.Supports("profile archives", "choose the archive's own agent with --agent, or name an empty folder with --home"),
		home.Writable(),
	); err != nil {
		return Imported{}, err
	}
	source, size, err := openArchive(file)
	if err != nil {
		return Imported{}, err
	}
	defer source.Close()
	archive, err := newReader(&progressReader{ctx: ctx, r: source, size: size, progress: progress, note: "MiB"}, size)
	if err != nil {
		return Imported{}, err
	}
	if name, err = profileName(cmp.Or(name, archive.top)); err != nil {
		return Imported{}, err
	}
	profiles := filepath.Join(home.Root(), "profiles")
	if home.Sealed {
		profiles = home.Path("profiles")
	}
	dest := filepath.Join(profiles, name)
	if err := checkNotExists(dest); err != nil {
		return Imported{}, err
	}

	defer removeIfEmpty(missingFolders(profiles))
	if err := os.MkdirAll(profiles, 0o700); err != nil {
		return Imported{}, err
	}
	// No profile's name starts with a dot, so nothing takes this folder for one.
	stage, discard, err := files.MkdirTemp(profiles, "import")
	if err != nil {
		return Imported{}, err
	}
	defer discard()
	if err := archive.unpack(ctx, stage); err != nil {
		return Imported{}, err
	}
	done = Imported{Name: name, Path: dest, Files: archive.files, Flagged: []Flagged{}, Warnings: archive.warnings}
	if err := done.audit(ctx, store.Home{Dir: stage, Agent: home.Agent, Sealed: true}, audit); err != nil {
		return Imported{}, err
	}
	// A rename cannot replace a file, a link or a folder that holds anything.
	if err := os.Rename(stage, dest); err != nil {
		return Imported{}, cmp.Or(checkNotExists(dest), err)
	}
	return done, nil
}

func openArchive(file string) (*os.File, int64, error) {
	const hint = "name a .tar.gz made by `cairn profile export` or `hermes profile export`"
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, store.Errorf(store.NotFound, "there is no file %q", file).Hintf(hint)
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, store.Errorf(store.BadArguments, "%s is not a file", file).Hintf(hint)
	}
	source, err := os.Open(file)
	return source, info.Size(), err
}

// profileName normalises name as Hermes does, and checks that Hermes would accept it.
func profileName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch {
	case name == store.DefaultProfile:
		return "", store.Errorf(store.BadArguments, "an import makes a new profile, which cannot be named %q", name).
			Hintf("give it another name, as in --name restored")
	case inList(name, "hermes test tmp root sudo"):
		return "", store.Errorf(store.BadArguments, "Hermes reserves the name %q", name).Hintf("choose another with --name")
	case name == "" || len(name) > 64 || name[0] == '-' || name[0] == '_' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return "", store.Errorf(store.BadArguments, "%q is not a profile name", name).
			Hintf("pass --name with up to 64 letters, digits, - and _, starting with a letter or digit")
	}
	return name, nil
}

func checkNotExists(dest string) error {
	if _, err := os.Lstat(dest); err == nil {
		return store.Errorf(store.Conflict, "the profile %q already exists, at %s", filepath.Base(dest), dest).
			Hintf("an import never overwrites or merges; choose another name with --name")
	}
	return nil
}

// missingFolders lists dir and the folders above it that do not exist, the deepest first.
func missingFolders(dir string) []string {
	var missing []string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

func removeIfEmpty(folders []string) {
	for _, folder := range folders {
		_ = os.Remove(folder) // fails for one that has come into use
	}
}

// instructions lists the files that an agent reads into its prompt.
const instructions = "SOUL.md AGENTS.md CLAUDE.md system_prompt.md .cursorrules memories/MEMORY.md memories/USER.md " +
	"workspaces/global/MEMORY.md workspaces/global/USER.md workspaces/global/IDENTITY.md"

// Flagged is a part of an imported profile that the audit does not find safe.
type Flagged struct {
	Path     string `json:"path"`    // slash-separated, from the profile
	Verdict  string `json:"verdict"` // caution or dangerous
	Reason   string `json:"reason"`  // of the worst finding
	Disabled bool   `json:"disabled"`
	Hint     string `json:"-"` // the next step, if it is more than to read the file
}

// Auditor scans the skills and other programs of an unpacked profile, before the agent can start in it.
type Auditor func(context.Context, store.Home) ([]Flagged, error)

// audit flags the unsafe programs and instructions of an unpacked profile, with a warning for each.
func (done *Imported) audit(ctx context.Context, home store.Home, auditPrograms Auditor) error {
	programs, err := auditPrograms(ctx, home)
	if err != nil {
		return err
	}
	done.Flagged = append(done.Flagged, programs...)
	for name := range strings.FieldsSeq(instructions) {
		text, _ := store.ReadText(home.Path(name)) // most are absent
		for _, finding := range guard.Scan(guard.Redact(text.Text)).Findings {
			if finding.Class != "secret" {
				done.Flagged = append(done.Flagged, Flagged{Path: name, Verdict: "caution", Reason: finding.Reason})
				break
			}
		}
	}
	for _, f := range done.Flagged {
		hint := cmp.Or(f.Hint, "read it before you start the agent")
		done.Warnings = append(done.Warnings, f.Path+" is rated "+f.Verdict+" ("+f.Reason+"); "+hint)
	}
	return ctx.Err()
}
