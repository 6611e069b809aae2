package skills

import (
	"context"
	"path"
	"strings"

	"cairn/store/doctor/checkup"
	archive "cairn/store/profile"
)

// diagnoseSecrets reports each file of the owner's skills that holds a secret. It leaves files of credentials unread.
func diagnoseSecrets(ctx context.Context, r *checkup.Report, c *Catalog) {
	const check = "secrets.skills"
	secrets := r.Home.Secrets()
	for _, s := range c.skills {
		if s.ReadOnly() || s.HiddenCause == causeSameFile || ctx.Err() != nil {
			continue
		}
		entries, _ := s.files() // the check of its format reports what cannot be read
		for _, entry := range append([]Entry{{Path: path.Base(s.Path)}}, entries...) {
			if archive.IsCredentialStore(strings.ToLower(path.Base(entry.Path)), false) {
				continue
			}
			file, _ := s.ReadFile(entry.Path)
			for at, kind := range secrets.Kinds(file.Content) {
				r.Warn(check, "Line %d of %s in the skill %s holds %s",
					1+strings.Count(file.Content[:at], "\n"), secrets.Mask(entry.Path), secrets.Mask(s.Name), kind).
					Hintf("revoke the secret, and take it out of the file")
				break
			}
		}
	}
	if len(c.skills) > 0 {
		r.Pass(check, "No secrets found in your skills")
	}
}
