package honcho

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

const (
	ownFile       = "honcho.json"
	formatVersion = 1 // of that file, and of the ledger
)

// Choices are the user's overrides of Hermes's settings. An empty field changes nothing.
type Choices struct {
	URL        string `json:"base_url,omitempty"`
	Workspace  string `json:"workspace,omitempty"`
	Peer       string `json:"peer,omitempty"`
	AIPeer     string `json:"ai_peer,omitempty"`
	RecallMode string `json:"recall_mode,omitempty"`
	Key        string `json:"api_key,omitempty"`
}

// choicesFile is the content of cairn's own honcho.json.
type choicesFile struct {
	Version int `json:"version"`
	Choices
	KeyURL string `json:"key_url,omitempty"` // the server that Key was given for
}

func readChoices(home store.Home) (own choicesFile, err error) {
	path := home.Own(ownFile)
	switch err := readJSON(path, &own); {
	case errors.Is(err, fs.ErrNotExist):
		return choicesFile{}, nil
	case err != nil:
		return choicesFile{}, err
	case own.Version > formatVersion:
		return choicesFile{}, store.Errorf(store.Unsupported, "%s was written by a newer cairn", path).Hintf("upgrade cairn")
	}
	own.Version = formatVersion
	return own, nil
}

// Setup turns Honcho on for a home, and adds given to the choices kept in cairn's own folder. Whatever
// is not chosen goes on following Hermes. With a URL that is not Hermes's and no key, it takes the
// one in the process's HONCHO_API_KEY, unless another address is exported with it. It contacts nothing.
//
// A bad value, or having neither a URL nor a key from anywhere, is BadArguments. A damaged file of
// choices is replaced, and one from a newer cairn is Unsupported.
func Setup(home store.Home, given Choices) (Settings, error) {
	if err := cmp.Or(Supported(home), home.Writable(), given.check()); err != nil {
		return Settings{}, err
	}
	own, err := readChoices(home)
	if err != nil && !store.Is(err, store.Damaged) {
		return Settings{}, err
	}
	hermes := hermesSettings(home)
	exported := cmp.Or(os.Getenv("HONCHO_BASE_URL"), os.Getenv("HONCHO_URL"), given.URL) // the server that an exported key is for
	if given.Key == "" && sameServer(given.URL, exported) && !home.Sealed && (!sameServer(given.URL, hermes.address) || hermes.key == "") {
		given.Key = strings.TrimSpace(os.Getenv(keyVariable))
	}
	own.add(given)
	if own.URL == "" && hermes.address == "" {
		if hermes.noAddressReason.Message != "" {
			return Settings{}, store.Errorf(store.BadArguments, "%s", hermes.noAddressReason.Message).
				Hintf("pass --url, which is %s for the hosted service", hostedURL)
		}
		if own.Key == "" {
			return Settings{}, store.Errorf(store.BadArguments, "Hermes has no Honcho settings to reuse").
				Hintf("pass --url for a server of your own, or --key-stdin for the hosted service")
		}
		own.URL = hostedURL
	}
	address, err := baseURL(cmp.Or(own.URL, hermes.address))
	if err != nil {
		return Settings{}, err
	}
	if given.Key != "" {
		own.KeyURL = address
	}
	if err := own.write(home.Own(ownFile)); err != nil {
		return Settings{}, err
	}
	return Load(home), nil
}

func (c Choices) check() error {
	for _, name := range [][2]string{{"workspace", c.Workspace}, {"peer", c.Peer}, {"agent's peer", c.AIPeer}} {
		if name[1] != "" && !validID(name[1]) {
			return store.Errorf(store.BadArguments, "%.80q cannot name the %s", name[1], name[0]).
				Hintf("use up to %d letters, digits, - and _", maxID)
		}
	}
	if c.RecallMode != "" && !slices.Contains(recallModes(), c.RecallMode) {
		return store.Errorf(store.BadArguments, "%q is not a recall mode", c.RecallMode).Hintf("use hybrid, context or tools")
	}
	if strings.ContainsFunc(c.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return store.Errorf(store.BadArguments, "the key has a space, a line break or a character outside ASCII").Hintf("give the key alone")
	}
	return nil
}

func (c *choicesFile) add(given Choices) {
	c.Version, c.URL, c.Key = formatVersion, cmp.Or(strings.TrimSpace(given.URL), c.URL), cmp.Or(given.Key, c.Key)
	c.Workspace, c.Peer, c.AIPeer = cmp.Or(given.Workspace, c.Workspace), cmp.Or(given.Peer, c.Peer), cmp.Or(given.AIPeer, c.AIPeer)
	c.RecallMode = cmp.Or(given.RecallMode, c.RecallMode)
}

// write does not go through the journal, which would keep old keys.
func (c *choicesFile) write(path string) error {
	if err := files.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return files.Stream(path, true, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(c)
	})
}
