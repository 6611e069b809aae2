package search

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/model/openai"
)

// consentFile lists, one per line, each host that the user has agreed to and what it may be sent.
const consentFile = "cairn/embedding-hosts"

// defaultMinSimilarity is a cosine, in percent. It is low because the scale differs from model to model.
const defaultMinSimilarity = 20

// Endpoint is the OpenAI-compatible embeddings server that cairn's own configuration names.
// Nothing is sent to it before [Endpoint.Allow].
type Endpoint struct {
	Host          string `json:"host"`
	Model         string `json:"model"`
	Conversations bool   `json:"conversations"` // they are sent too

	home   store.Home
	client openai.Client
}

// NewEndpoint reads a home's endpoint, and sends nothing. The errors are [store.Unavailable] if
// there is none, and [store.BadArguments] for a setting that makes no sense.
func NewEndpoint(home store.Home) (*Endpoint, error) {
	settings := home.Settings()
	get := func(key string) string { return strings.TrimSpace(settings.String("embeddings."+key, "")) }
	refuse := func(code store.Code, problem, key string) error {
		return store.Errorf(code, "%s", problem).Hintf("set embeddings.%s in %s", key, home.Own("config.yaml"))
	}
	base, err := url.Parse(get("base_url"))
	model, key := cmp.Or(get("name"), get("model")), cmp.Or(strings.TrimSpace(home.Env().Get(get("key_env"))), get("api_key"))
	switch {
	case get("base_url") == "":
		return nil, refuse(store.Unavailable, "no embeddings endpoint is set up", "base_url")
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, refuse(store.BadArguments, "the embeddings endpoint is not an http or https address", "base_url")
	case model == "":
		return nil, refuse(store.BadArguments, "no embedding model is named for "+base.Host, "name")
	case key == "" && get("key_env") != "", strings.HasPrefix(key, "${"), strings.ContainsFunc(key, unicode.IsControl):
		return nil, refuse(store.BadArguments, "the key for "+base.Host+" is missing or not on one line", "api_key or key_env")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/embeddings")
	timeout := time.Duration(max(0, settings.Int("embeddings.timeout", 0))) * time.Second
	return &Endpoint{
		Host: base.Host, Model: model, Conversations: settings.Bool("embeddings.conversations", false),
		home: home, client: openai.Client{Base: base, Key: key, Timeout: timeout, Section: "embeddings"},
	}, nil
}

// Notice says what will be sent, and where. Show it to the user before [Endpoint.Allow].
func (e *Endpoint) Notice() string {
	conversations := "Conversations are not sent."
	if e.Conversations {
		conversations = "All your conversations are sent too."
	}
	return "Searching by meaning will send your queries, memory entries, daily logs and skill descriptions to the model " +
		e.Model + " at " + e.Host + ". " + conversations + " Keys and passwords that cairn recognises are removed first."
}

// Allow remembers that the user has agreed to [Endpoint.Notice]. Its errors are those of [store.Home.Update].
func (e *Endpoint) Allow(ctx context.Context) error {
	return e.home.Update(ctx, "embedding-hosts", []string{consentFile}, func(tx *store.Tx) error {
		data, err := tx.Read(consentFile)
		text := store.Decode(data).Text
		if err != nil || e.agreedIn(text) {
			return err
		}
		line := e.Host
		if e.Conversations {
			line += " conversations"
		}
		tx.Summary = "Allow embeddings from " + e.Host
		return tx.Write(consentFile, []byte(strings.TrimSpace(strings.TrimSpace(text)+"\n"+line)+"\n"))
	})
}

func (e *Endpoint) agreedIn(text string) bool {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) > 0 && strings.EqualFold(words[0], e.Host) && (!e.Conversations || slices.Contains(words[1:], "conversations")) {
			return true
		}
	}
	return false
}

// backend is [store.Unavailable] until the user has agreed.
func (e *Endpoint) backend() (backend, error) {
	if agreed, err := store.ReadText(e.home.Path(consentFile)); err != nil || !e.agreedIn(agreed.Text) {
		return backend{}, store.Errorf(store.Unavailable, "you have not agreed to what would be sent to %s", e.Host).
			Hintf("run `cairn search --connect`")
	}
	secrets := e.home.Secrets()
	secrets.Add(e.client.Key)
	return backend{
		name: e.Model + " at " + e.Host, key: "endpoint", model: e.Host + e.client.Base.Path + " " + e.Model, conversations: e.Conversations,
		floor: float64(e.home.Settings().Int("embeddings.min_similarity", defaultMinSimilarity)) / 100,
		embed: func(ctx context.Context, texts []string) ([][]float32, error) {
			clean := make([]string, len(texts))
			for i, text := range texts {
				clean[i] = secrets.Mask(text)
			}
			return e.client.Embed(ctx, e.Model, clean)
		},
	}, nil
}
