// Package model talks to the optional language model, and has it write titles and summaries.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/model/openai"
	"cairn/store/sys/lazy"
)

const thinkTag = `(?:think|thinking|thought|reasoning)`

var (
	// thinking matches the reasoning before an answer. Some servers leave out its opening tag; the
	// closing one then counts only at the end of a line, since an answer may mention it.
	thinking   = lazy.Regexp(`(?is)^\s*<` + thinkTag + `>.*?</` + thinkTag + `>|^.*?</` + thinkTag + `>[ \t]*\n`)
	unfinished = lazy.Regexp(`(?i)^<` + thinkTag + `>`)
	fenced     = lazy.Regexp("(?s)^`{3,}[\\w-]*[ \t]*\n(.*?)\\s*`{3,}$")
)

// Client calls a language model at an OpenAI-compatible endpoint. It masks secrets in everything that it sends, and
// its answers are untrusted. It is safe for concurrent use.
type Client struct {
	client  openai.Client
	name    string
	secrets *guard.Secrets
	home    store.Home
	guessed bool // see [Client.NeedsConsent]
}

// New finds the model for a home: the one in cairn's configuration, else the one that Hermes
// is set up with. It sends nothing; name [Client.Host] to the user before anything is sent.
// The errors are [store.Unavailable] if no model is set up, [store.Unsupported] for a provider that
// needs a sign-in or another protocol, and [store.BadArguments] for a setting that makes no sense.
func New(home store.Home) (*Client, error) {
	settings := home.Settings()
	// If these settings were misread, the text would go to Hermes's host instead of the one that they name.
	if err := settings.Doubt("model.base_url", "model.provider"); err != nil {
		return nil, err
	}
	e, err := findEndpoint(home, settings)
	if err != nil {
		failure := store.Explain(err)
		return nil, failure.Hintf("%s", cmp.Or(failure.Hint, "set model.base_url and model.name in "+home.Own("config.yaml")+
			", or CAIRN_MODEL_BASE_URL and CAIRN_MODEL, to any OpenAI-compatible endpoint"))
	}
	base, err := url.Parse(e.base)
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, store.Errorf(store.BadArguments, "the model's base URL is not an http or https address").
			Hintf("write it in full, such as http://localhost:11434/v1")
	case strings.HasPrefix(e.key, "${"):
		return nil, store.Errorf(store.Unavailable, "the key for %s refers to a variable that is not set", base.Host).
			Hintf("set it in %s", variablesPlace(home))
	case strings.ContainsFunc(e.key, unicode.IsControl):
		return nil, store.Errorf(store.BadArguments, "the key for %s holds a line break or a control character", base.Host).
			Hintf("paste it again, on one line")
	case e.model == "":
		return nil, store.Errorf(store.Unavailable, "no model is named for %s", base.Host).
			Hintf("set model.name in %s, or CAIRN_MODEL", home.Own("config.yaml"))
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	timeout := time.Duration(max(0, settings.Int("model.timeout", 0))) * time.Second
	secrets := home.Secrets()
	secrets.Add(e.key)
	return &Client{
		client: openai.Client{Base: base, Key: e.key, Timeout: timeout},
		name:   e.model, secrets: secrets, home: home, guessed: e.guessed,
	}, nil
}

// Host returns the host, with its port if one is given, that text is sent to.
func (m *Client) Host() string { return m.client.Base.Host }

// Secrets returns the secrets that are masked in everything sent to the model.
func (m *Client) Secrets() *guard.Secrets { return m.secrets }

// Name returns the model's name at its host.
func (m *Client) Name() string { return m.name }

// MaxInput returns about how many bytes of text to send at a time. Unless a setting says otherwise, a server that is not
// a known service is taken to have the context of 4,096 tokens that Ollama starts with.
func (m *Client) MaxInput() int {
	size := smallInput
	if p, ok := providerAt(m.client.Base.String()); ok && !p.local {
		size = hostedInput
	}
	return max(MaxPassage, m.home.Settings().Int("model.max_input", size))
}

// Ask returns the model's answer to input, without its reasoning or a code fence around the whole.
// An empty answer is [store.Unavailable], as is every failure of the endpoint.
func (m *Client) Ask(ctx context.Context, instructions, input string) (string, error) {
	answer, err := m.ask(ctx, instructions, input)
	return answer.Text, err
}

func (m *Client) ask(ctx context.Context, instructions, input string) (openai.Answer, error) {
	reply, err := m.client.Chat(ctx, m.name, m.secrets.Mask(instructions), m.secrets.Mask(input))
	if err != nil {
		return openai.Answer{}, err
	}
	answer := strings.TrimSpace(thinking().ReplaceAllString(store.UnixLines(m.secrets.Mask(reply.Text)), ""))
	if inner := fenced().FindStringSubmatch(answer); inner != nil {
		answer = strings.TrimSpace(inner[1])
	}
	if answer == "" || unfinished().MatchString(answer) {
		return openai.Answer{}, m.BadReply("an empty reply")
	}
	reply.Text = answer
	return reply, nil
}

// AskJSON is [Client.Ask] for instructions that ask for JSON. It decodes into result the first object or array in the
// answer that fits result's type and is not empty, ignoring the text around it.
func (m *Client) AskJSON(ctx context.Context, instructions, input string, result any) error {
	answer, err := m.Ask(ctx, instructions, input)
	if err != nil {
		return err
	}
	target := reflect.ValueOf(result).Elem()
	for _, value := range jsonValues(answer) {
		// A value of the wrong shape may be partly decoded, so decode each into a fresh value.
		if blank := reflect.New(target.Type()); json.Unmarshal(value, blank.Interface()) == nil && !blank.Elem().IsZero() {
			target.Set(blank.Elem())
			return nil
		}
	}
	return m.BadReply("a malformed reply, not the JSON that was asked for")
}

// jsonValues returns the top-level objects and arrays in text. Values nested in broken JSON are left out, so that a
// fragment is not mistaken for the whole answer.
func jsonValues(text string) (values []json.RawMessage) {
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return values
		}
		text = text[start:]
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(text)).Decode(&value) == nil {
			values, text = append(values, value), text[len(value):]
			continue
		}
		if text = strings.TrimSpace(text[1:]); strings.IndexAny(text, `"{[`) == 0 {
			return values // broken JSON, and not a bracket in a sentence
		}
	}
}

// BadReply returns the [store.Unavailable] error for a reply that cannot be used; what describes the reply.
func (m *Client) BadReply(what string) error {
	return store.Errorf(store.Unavailable, "%s at %s sent %s", m.name, m.Host(), what).
		Hintf("try again, or set model.name in cairn's config.yaml to another model")
}

// agreedHosts is the file that lists, one per line, the inferred hosts that the user has agreed to.
const agreedHosts = "cairn/model-hosts"

// NeedsConsent reports whether the host was inferred from an API key and the user has not yet agreed to it.
func (m *Client) NeedsConsent() bool {
	if !m.guessed {
		return false
	}
	text, _ := store.ReadText(m.home.Path(agreedHosts)) // an unreadable list counts as empty
	return !slices.Contains(strings.Fields(text.Text), m.Host())
}

// Allow remembers that the user has agreed to the host. Its errors are those of [store.Home.Update].
func (m *Client) Allow(ctx context.Context) error {
	return m.home.Update(ctx, "model-hosts", []string{agreedHosts}, func(tx *store.Tx) error {
		data, err := tx.Read(agreedHosts)
		if err != nil {
			return err
		}
		tx.Summary = "Allow the model at " + m.Host()
		return tx.Write(agreedHosts, []byte(strings.Join(append(strings.Fields(store.Decode(data).Text), m.Host()), "\n")+"\n"))
	})
}
