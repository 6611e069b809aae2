package honcho

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// readServer sets the address and the key. The address is looked for in Hermes's order, and last where
// Honcho's own CLI writes it. A key with no address means the hosted service only if nothing hints at another.
func (s *Settings) readServer(home store.Home, env func(string) string, root, block object) {
	fileKey, envKey := cmp.Or(block.text("apiKey"), root.text("apiKey")), env(keyVariable)
	s.secrets = []string{
		block.text("apiKey"), root.text("apiKey"), envKey, block.child("oauth").text("refreshToken"), root.child("oauth").text("refreshToken"),
	}
	inFile := cmp.Or(block.text("baseUrl"), block.text("base_url"), root.child("endpoint").text("baseUrl"),
		root.text("baseUrl"), root.text("base_url"))
	ofCLI := root.text("environmentUrl")
	s.address = cmp.Or(inFile, env("HONCHO_BASE_URL"), env("HONCHO_URL"),
		strings.TrimSpace(home.Config().String("honcho.base_url", "")), ofCLI)
	if s.address == "" {
		s.noAddressReason = s.unreadAddress(home, root)
	}
	switch {
	case s.address != "":
	case cmp.Or(block.text("environment"), root.text("environment")) == "local" || s.File == "" && env("HONCHO_ENVIRONMENT") == "local":
		s.address, s.noAddressReason = localURL, store.Problem{}
	case s.noAddressReason.Message == "" && fileKey+envKey != "":
		s.address = hostedURL
	}
	if inFile == "" && ofCLI != "" && !sameServer(ofCLI, s.address) {
		fileKey = block.text("apiKey") // the root's key was given for the CLI's server
	}
	switch {
	case s.address == "":
	case fileKey != "":
		s.key, s.KeySource, s.OAuth = fileKey, s.File, len(block.child("oauth"))+len(root.child("oauth")) > 0
	case envKey != "" && isPrivate(s.address):
		s.keyWithheld = true // as in Hermes, it is taken to be the hosted service's
	case envKey != "":
		s.key, s.KeySource = envKey, keyVariable
	}
}

// unreadAddress describes a setting that seems to name a server but that Hermes does not read, or returns "". It
// quotes no value, since a value may hold a password.
func (s *Settings) unreadAddress(home store.Home, root object) store.Problem {
	const unread = "%s names an address that Hermes does not use, so the hosted service is not assumed; set \"baseUrl\" in honcho.json"
	if root == nil && s.File != "" {
		return store.Problemf(UnreadableFile, "%s cannot be read, so the hosted service is not assumed", s.File)
	}
	if key := otherAddress("", map[string]any(root)); key != "" {
		return store.Problemf(IgnoredURL, unread, fmt.Sprintf("%q in %s", key, s.File))
	}
	if env := home.Env(); !home.Sealed {
		for _, name := range env.Names("HONCHO_") {
			if namesOtherServer(name, env.Get(name)) {
				return store.Problemf(IgnoredURL, unread, name)
			}
		}
	}
	if err := home.Config().Doubt("honcho.base_url"); err != nil {
		return store.Problemf(UnreadableFile, "%v, so the hosted service is not assumed", err)
	}
	return store.Problem{}
}

// otherAddress returns the first key at or below value that names a server other than the hosted one, or "".
func otherAddress(key string, value any) string {
	switch value := value.(type) {
	case string:
		if namesOtherServer(key, value) {
			return key
		}
	case map[string]any:
		for _, child := range slices.Sorted(maps.Keys(value)) {
			if found := otherAddress(child, value[child]); found != "" {
				return found
			}
		}
	}
	return ""
}

var addressKey = lazy.Regexp(`(?i)^(honcho_)?((base|api|server|environment)[_-]?)?(url|uri|endpoint|server|address|host)$`)

func namesOtherServer(key, value string) bool {
	value = strings.TrimSpace(value)
	if u, err := url.Parse(value); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return !strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".honcho.dev")
	}
	return value != "" && addressKey().MatchString(key)
}

// isPrivate reports whether an address is on this machine or on a private network.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		return strings.EqualFold(u.Hostname(), "localhost")
	}
	ip = ip.Unmap()
	return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}
