package honcho

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store"
)

const (
	keyVariable = "HONCHO_API_KEY"

	maxSettings = 1 << 20 // bytes in a file of settings
)

// object is a JSON object whose members may be of any type, since people write it by hand.
type object map[string]any

func (o object) child(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

func (o object) text(key string) string {
	switch value := o[key].(type) {
	case string:
		return strings.TrimSpace(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return ""
	}
}

func (o object) flag(key string, fallback bool) bool {
	if value, err := strconv.ParseBool(fmt.Sprint(o[key])); err == nil {
		return value
	}
	return fallback
}

// hermesSettings resolves each setting as Hermes does: from its block under "hosts", the root of the
// file, the environment, and then a default.
func hermesSettings(home store.Home) Settings {
	config, variables := home.Config(), home.Env()
	env := func(name string) string { return strings.TrimSpace(variables.Get(name)) }
	if home.Sealed {
		env = func(string) string { return "" }
	}
	s := Settings{Provider: strings.EqualFold(strings.TrimSpace(config.String("memory.provider", "")), "honcho")}
	root := s.readHermesFile(home)
	host := hostKey(home.Profile())
	if host == "hermes" {
		host = cmp.Or(root.text("defaultHost"), host)
	}
	host = cmp.Or(env("HERMES_HONCHO_HOST"), host)
	block := root.child("hosts").child(host)
	if profile, resource := strings.CutPrefix(host, "hermes_"); resource && len(block) == 0 {
		block = root.child("hosts").child("hermes." + profile)
	}
	text := func(key string) string { return cmp.Or(block.text(key), root.text(key)) }

	s.Workspace, s.AIPeer, s.Peer = cmp.Or(text("workspace"), host), toID(cmp.Or(text("aiPeer"), host)), toID(text("peerName"))
	if root == nil {
		s.Workspace = "hermes" // without a file, every profile shares it
	}
	s.RecallMode, s.level = oneOf(text("recallMode"), recallModes(), "hybrid"), oneOf(text("dialecticReasoningLevel"), levels(), "low")
	s.enabled = block.flag("enabled", root.flag("enabled", true))
	s.timeout = seconds(block.text("timeout"), block.text("requestTimeout"), root.text("timeout"), root.text("requestTimeout"),
		env("HONCHO_TIMEOUT"), config.String("honcho.timeout", ""), config.String("honcho.request_timeout", ""))
	if s.maxMessage, _ = strconv.Atoi(text("messageMaxChars")); s.maxMessage < 100 || s.maxMessage > maxMessage {
		s.maxMessage = maxMessage
	}
	s.readObservation(block, root)

	s.readServer(home, env, root, block)
	return s
}

// readHermesFile returns the first file of settings that exists. Files are not merged.
func (s *Settings) readHermesFile(home store.Home) object {
	paths := []string{home.Path("honcho.json")}
	if !home.Sealed {
		paths = append(paths, filepath.Join(home.Root(), "honcho.json"))
		if user, err := os.UserHomeDir(); err == nil {
			paths = append(paths, filepath.Join(user, ".honcho", "config.json"))
		}
	}
	for _, path := range paths {
		var root object
		err := readJSON(path, &root)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if s.File = path; err != nil {
			s.Warnings = append(s.Warnings, err.Error()+", so only the environment is used")
			return nil
		}
		return root
	}
	return nil
}

// readJSON decodes a file that holds keys, so its errors quote none of it.
func readJSON(path string, into any) error {
	text, err := store.ReadText(path)
	if err != nil {
		return err
	}
	if len(text.Text) > maxSettings {
		return store.Errorf(store.TooLong, "%s is over 1 MiB", path)
	}
	err = json.Unmarshal([]byte(text.Text), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return store.Errorf(store.Damaged, "%s is not valid JSON at line %d", path, 1+strings.Count(text.Text[:syntax.Offset], "\n"))
	}
	if err != nil {
		return store.Errorf(store.Damaged, "%s is not a JSON object of settings", path)
	}
	return nil
}

func (s *Settings) readObservation(block, root object) {
	mode := cmp.Or(block.text("observationMode"), root.text("observationMode"))
	unified := slices.Contains([]string{"unified", "shared"}, mode) || mode == "" && (len(block) > 0 || root.flag("enabled", false))
	given := block.child("observation")
	if len(given) == 0 {
		given = root.child("observation")
	}
	user, ai := given.child("user"), given.child("ai")
	s.user = observation{Me: user.flag("observeMe", true), Others: user.flag("observeOthers", !unified)}
	s.ai = observation{Me: ai.flag("observeMe", !unified), Others: ai.flag("observeOthers", true)}
}

func hostKey(profile string) string {
	if profile == store.DefaultProfile || profile == "custom" {
		return "hermes"
	}
	return "hermes_" + strings.Trim(profile, "_")
}

// seconds returns the first value that is a positive number of seconds, up to an hour, or else 30 s.
func seconds(values ...string) time.Duration {
	for _, value := range values {
		if n, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && n > 0 {
			return time.Duration(min(n, 3600) * float64(time.Second))
		}
	}
	return 30 * time.Second
}
