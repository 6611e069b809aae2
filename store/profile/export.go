// Package profile packs a home into an archive that holds none of its secrets, and unpacks such
// an archive, or one of Hermes's, as a new profile.
package profile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
)

// ExportOptions are the choices of [Export].
type ExportOptions struct {
	Replace     bool // overwrite a file that is at the path
	NoSessions  bool // leave the conversations out
	KeepSecrets bool // mask nothing; files of credentials, such as .env, still stay out
	Progress    store.Progress
}

// Exported is the result of [Export].
type Exported struct {
	Path     string    `json:"path"`
	Files    int       `json:"files"`
	Masked   int       `json:"masked"` // how many secrets
	LeftOut  []LeftOut `json:"left_out"`
	Warnings []string  `json:"warnings"`
}

// LeftOut is a file or folder of the home that is not in the archive.
type LeftOut struct {
	Path   string `json:"path"` // slash-separated, from the home
	Reason string `json:"reason"`
}

// Export writes home, whose conversations are in db, to a .tar.gz at file. The file appears whole or not at all,
// and nothing else changes. It is NotFound for a missing home, Conflict if file exists and may not be replaced, and
// BadArguments if it is not a place for an archive.
func Export(ctx context.Context, home store.Home, db *sessions.DB, file string, o ExportOptions) (Exported, error) {
	const instead = "`cairn sessions export FILE` saves its conversations; its memory and skills are plain files"
	if err := home.Supports("profile archives", instead); err != nil {
		return Exported{}, err
	}
	if !home.Exists() {
		return Exported{}, store.Errorf(store.NotFound, "there is no home at %s", home.Dir).Hintf("choose one with --home DIR or -p NAME")
	}
	dest, err := destination(home, file, o.Replace)
	if err != nil {
		return Exported{}, err
	}
	contents, err := newPlan(ctx, home, dest, o.NoSessions)
	if err != nil {
		return Exported{}, err
	}
	// Beside the archive, since a rename cannot cross disks.
	work, discard, err := files.MkdirTemp(filepath.Dir(dest), "export")
	if err != nil {
		return Exported{}, err
	}
	defer discard()

	p := &packer{plan: contents, db: db, top: topFolder(home), tempDir: work, progress: o.Progress, keepSecrets: o.KeepSecrets}
	tempFile := filepath.Join(work, "archive")
	if err := p.write(ctx, tempFile); err != nil {
		return Exported{}, err
	}
	if err := files.Publish(tempFile, dest, o.Replace); errors.Is(err, fs.ErrExist) && !o.Replace {
		return Exported{}, errFileExists(dest)
	} else if err != nil {
		return Exported{}, err
	}
	slices.SortFunc(p.leftOut, func(a, b LeftOut) int { return strings.Compare(a.Path, b.Path) })
	for i, left := range p.leftOut {
		p.leftOut[i].Path = p.secrets.Mask(left.Path)
	}
	return Exported{Path: dest, Files: p.files, Masked: p.masked, LeftOut: p.leftOut, Warnings: p.finalWarnings()}, nil
}

// destination returns the absolute path of file, if an archive may be written there.
func destination(home store.Home, file string, replace bool) (string, error) {
	const hint = "name a file such as profile.tar.gz"
	info, err := os.Stat(file)
	if file == "" || file == "-" || os.IsPathSeparator(file[len(file)-1]) || err == nil && !info.Mode().IsRegular() {
		return "", store.Errorf(store.BadArguments, "%q is not a file", file).Hintf(hint)
	}
	dest, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(dest))
	if err != nil {
		return "", store.Errorf(store.NotFound, "there is no folder %s", filepath.Dir(dest)).Hintf("create it, or name a file in another")
	}
	root, _ := filepath.EvalSymlinks(home.Root()) // it holds the home, which exists
	own, _ := filepath.EvalSymlinks(home.Dir)
	database, _ := os.Stat(home.Path(stateDB)) // os.SameFile accepts nil
	inHome := files.Within(root, folder) || files.Within(own, folder)
	if os.SameFile(info, database) || inHome && !hasAnySuffix(dest, ".tar.gz .tgz") {
		return "", store.Errorf(store.BadArguments, "%s could be taken for one of the agent's own files", file).Hintf(hint)
	}
	if err := home.Writable(); inHome && err != nil {
		return "", err
	}
	if _, err := os.Lstat(dest); err == nil && !replace {
		return "", errFileExists(dest)
	}
	return dest, nil
}

func errFileExists(file string) error {
	return store.Errorf(store.Conflict, "%s already exists", file).Hintf("choose another name")
}

// topFolder names the archive's one folder, from which an import takes the profile's name.
func topFolder(home store.Home) string {
	if name, err := profileName(home.Profile()); err == nil {
		return name
	}
	return store.DefaultProfile
}
