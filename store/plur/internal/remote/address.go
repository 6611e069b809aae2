package remote

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/sys/git"
)

// Address is where a remote is. It may hold credentials, which only git sees.
type Address struct {
	full, shown string
	secrets     []string
}

// Parse reads a URL, a host:path or a folder, which is taken from dir if it is
// relative. Text that git would take for an option or a command is BadArguments.
func Parse(text, dir string) (Address, error) {
	text = strings.TrimSpace(text)
	head, _, _ := strings.Cut(text, "/")
	if text == "" || text[0] == '-' || strings.Contains(head, "::") && !strings.Contains(head, "[") ||
		strings.ContainsFunc(text, unicode.IsControl) {
		return Address{}, store.Errorf(store.BadArguments, "that is not the address of a git remote").
			Hintf("give a URL, host:path or a folder, such as git@example.com:team/engrams.git")
	}
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		return parseURL(scheme, rest), nil
	}
	if !strings.Contains(head, ":") || filepath.IsAbs(text) {
		if text, _ = files.ExpandHome(text); !filepath.IsAbs(text) {
			text = filepath.Join(dir, text)
		}
		folder, err := filepath.Abs(text)
		return Address{full: folder, shown: folder}, err
	}
	return Address{full: text, shown: text}, nil
}

// parseURL does without url.Parse, which gives up on a password that is not escaped.
func parseURL(scheme, rest string) Address {
	a := Address{full: scheme + "://" + rest}
	if scheme == "file" {
		a.shown = a.full
		return a
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		a.hide(rest[:at+1], password)
		rest = rest[at+1:]
		if strings.Contains(scheme, "ssh") {
			rest = user + "@" + rest
		} else if password == "" {
			a.hide(user) // a token
		}
	}
	rest, query, _ := strings.Cut(rest, "?")
	a.hide(query)
	a.shown = scheme + "://" + rest
	return a
}

func (a *Address) hide(secrets ...string) {
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		a.secrets = append(a.secrets, secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			a.secrets = append(a.secrets, plain)
		}
	}
}

// String returns the address without its credentials.
func (a Address) String() string { return a.shown }

// redact takes the credentials out of what git said.
func (a Address) redact(text string) string {
	for _, secret := range a.secrets {
		text = strings.ReplaceAll(text, secret, "")
		// git takes what comes before a slash for the host, and repeats it alone.
		if start, _, cut := strings.Cut(secret, "/"); cut && start != "" {
			text = strings.ReplaceAll(text, start, "")
		}
	}
	return guard.Redact(text)
}

// Named returns the address that the repository whose work tree is dir has
// under a name such as origin, if dir is one and has it.
func Named(ctx context.Context, dir, name string) (Address, bool) {
	config := filepath.Join(dir, ".git", "config")
	if _, err := os.Stat(config); err != nil {
		return Address{}, false
	}
	out, err := git.Command(ctx, filepath.Dir(config), nil, "", "config", "--file", config, "--get", "remote."+name+".url").Output()
	if err != nil {
		return Address{}, false
	}
	a, err := Parse(string(out), dir)
	return a, err == nil
}
