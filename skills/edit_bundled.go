package skills

import (
	"crypto/md5" //nolint:gosec // the manifest's checksum, which protects nothing
	"encoding/hex"
	"io/fs"
	"os"
	"strings"

	"cairn/store"
)

// bundledNotice says what the first edit of a bundled skill costs, and is empty for any other edit.
func (w Writer) bundledNotice(s Skill) string {
	if s.Origin != Bundled {
		return ""
	}
	manifest, _ := store.ReadText(w.Home.SkillPath(manifestFile)) // without it, warn
	for line := range strings.Lines(manifest.Text) {
		name, shipped, _ := strings.Cut(strings.TrimSpace(line), ":")
		if (name == s.Name || name == s.seen.name) && shipped != "" && shipped != bundledChecksum(s.Dir()) {
			return ""
		}
	}
	return s.Name + " is shipped with Hermes, which stops updating it once it is changed; undoing the change lets updates resume"
}

// bundledChecksum sums a folder as .bundled_manifest does, leaving out what cannot be read.
func bundledChecksum(dir string) string {
	sum := md5.New() //nolint:gosec // see the import
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := store.ReadFile(dir + "/" + name); err == nil {
			sum.Write([]byte(name))
			sum.Write(data)
		}
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil))
}
