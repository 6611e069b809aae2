// Package honcho talks to the Honcho server on which an agent keeps its model of the user: it reads the
// card and the conclusions, corrects them, and sends conversations on request. It follows Hermes's
// settings, and never writes to them.
package honcho

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

const (
	hostedURL = "https://api.honcho.dev"
	localURL  = "http://localhost:8000"

	maxID      = 512   // characters in the name of a workspace, peer or session
	maxMessage = 25000 // characters in a message
)

// The values of [Settings.Fault].
const (
	NoServer       store.ProblemCode = "no_server"
	Disabled       store.ProblemCode = "disabled"
	BadURL         store.ProblemCode = "bad_url"
	BadWorkspace   store.ProblemCode = "bad_workspace"
	IgnoredURL     store.ProblemCode = "ignored_url" // an address in a place where Hermes does not look
	UnreadableFile store.ProblemCode = "unreadable_file"
)

// Settings say which Honcho a home uses: Hermes's settings, with cairn's own choices over them.
// Their exported fields hold no key.
type Settings struct {
	// Usable says that the settings name a server, which a command about Honcho may then contact.
	Usable bool `json:"usable"`
	// SetUp says that, besides, Hermes's memory provider is Honcho or [Setup] has been run. Unless it
	// is true nothing is contacted unasked, and Reason says why.
	SetUp    bool              `json:"set_up"`
	Reason   string            `json:"reason,omitempty"`
	Fault    store.ProblemCode `json:"-"`               // the code of Reason, if it has one
	Provider bool              `json:"hermes_provider"` // config.yaml has memory.provider: honcho

	File    string `json:"hermes_file"` // Hermes's settings, if there are any
	OwnFile string `json:"own_file"`    // cairn's, if there are any

	URL        string `json:"base_url"` // empty if none is configured
	Workspace  string `json:"workspace"`
	Peer       string `json:"peer"` // the user; empty until one is chosen
	AIPeer     string `json:"ai_peer"`
	RecallMode string `json:"recall_mode"` // hybrid, context or tools
	KeySource  string `json:"key_source"`  // where the key comes from; empty if none is sent
	OAuth      bool   `json:"oauth"`       // the key is a token that only Hermes may refresh

	Warnings []string `json:"warnings,omitempty"`

	address         string // URL as it was written, which may hold a password
	key             string
	keyWithheld     bool          // Hermes has a key, but does not send it to this private server
	noAddressReason store.Problem // why there is no address, although there may be a server
	guessed         bool          // nobody has chosen Peer
	secrets         []string      // every key seen, used or not
	enabled         bool
	timeout         time.Duration
	level           string
	maxMessage      int
	user, ai        observation
}

// observation says whom a peer observes in a session.
type observation struct {
	Me     bool `json:"observe_me"`
	Others bool `json:"observe_others"`
}

// Load reads the settings of a home. It contacts nothing. A file that cannot be used is a warning.
func Load(home store.Home) Settings {
	if err := Supported(home); err != nil {
		return Settings{Fault: NoServer, Reason: err.Error()}
	}
	s := hermesSettings(home)
	own, err := readChoices(home)
	switch {
	case err != nil:
		s.Reason = err.Error() // do not fall back on Hermes's server, which the user may have overridden
		s.Warnings = append(s.Warnings, s.Reason)
		return s
	case own.Version > 0:
		s.OwnFile = home.Own(ownFile)
		s.override(own)
	}
	s.URL, err = baseURL(s.address)
	switch {
	case s.address == "" && len(s.Warnings) > 0:
		s.Reason = s.Warnings[0]
	case s.address == "" && s.noAddressReason.Message != "":
		s.Fault, s.Reason = s.noAddressReason.Code, s.noAddressReason.Message
	case s.address == "":
		s.Fault, s.Reason = NoServer, "there is neither a key nor a base URL"
	case !s.enabled:
		s.Fault, s.Reason = Disabled, "it is switched off by \"enabled\" in "+s.File
	case err != nil:
		s.Fault, s.Reason = BadURL, err.Error()
	case !validID(s.Workspace):
		s.Fault, s.Reason = BadWorkspace, fmt.Sprintf("the workspace %q has characters other than letters, digits, - and _", s.Workspace)
	case !s.Provider && s.OwnFile == "":
		s.Usable, s.Reason = true, "Hermes's memory.provider is not honcho, and `cairn honcho setup` has not been run"
	default:
		s.Usable, s.SetUp = true, true
	}
	return s
}

// override applies cairn's own choices to Hermes's settings. A key is used only with the server that it was given for.
func (s *Settings) override(own choicesFile) {
	if own.URL != "" && !sameServer(own.URL, s.address) {
		s.address, s.key, s.KeySource, s.OAuth, s.keyWithheld = own.URL, "", "", false, false
	}
	if own.Key != "" && sameServer(own.KeyURL, s.address) {
		s.key, s.KeySource, s.OAuth = own.Key, s.OwnFile, false
	}
	s.secrets = append(s.secrets, own.Key)
	s.Workspace, s.Peer, s.AIPeer = cmp.Or(own.Workspace, s.Workspace), toID(cmp.Or(own.Peer, s.Peer)), toID(cmp.Or(own.AIPeer, s.AIPeer))
	s.RecallMode, s.enabled = cmp.Or(own.RecallMode, s.RecallMode), true
}

// baseURL returns a server's address without credentials, a query or the version of the API.
func baseURL(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, since it may be a key that was put in the wrong place.
		return "", store.Errorf(store.BadArguments, "the base URL is not an http or https address").
			Hintf("write it as https://HOST or http://HOST:PORT")
	}
	path := strings.TrimRight(u.EscapedPath(), "/")
	if rest := strings.TrimRight(path, "0123456789"); rest != path && strings.HasSuffix(rest, "/v") {
		path = strings.TrimSuffix(rest, "/v")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + path, nil
}

func sameServer(a, b string) bool {
	a, _ = baseURL(a)
	b, _ = baseURL(b)
	return a != "" && a == b
}

// toID turns a name into an id as Hermes does.
func toID(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, name)
}

func validID(id string) bool { return id != "" && len(id) <= maxID && toID(id) == id }

func recallModes() []string { return []string{"hybrid", "context", "tools"} }

func levels() []string { return []string{"minimal", "low", "medium", "high", "max"} }

func oneOf(value string, known []string, fallback string) string {
	if slices.Contains(known, value) {
		return value
	}
	return fallback
}
