package profile

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// The reasons for leaving something out that more than one rule gives.
const (
	whyCredentials = "credentials"
	whyDatabase    = "a database other than state.db"
	whyHolds       = "holds a credential that cannot be cut out"
	whyUnreadable  = "cannot be read"
	whyLogs        = "logs, which may hold keys"
	whyBackup      = "a backup, which may hold keys"
	whyCache       = "a cache or temporary file"
	whyForeign     = "not memory, skills, settings or conversations"
)

// carried lists what an archive takes from a home. It is a list of what goes in because a home may
// hold anything, and each integration keeps its tokens under a name of its own.
const carried = `config.yaml profile.yaml state.db SOUL.md MEMORY.md USER.md AGENTS.md CLAUDE.md system_prompt.md
	.cursorrules .no-bundled-skills todo.json memories pending skills skill-bundles sessions cron scripts hooks plugins
	plans skins knowledge preferences pets dashboard-themes prefill.json channel_aliases.json`

// signIns matches the files of credentials in folders that are left out whole, and so are not walked.
const signIns = `cairn/honcho.json hindsight/*.json shared/*.json weixin/accounts/*.json platforms/*/*.json platforms/*/accounts/*.json`

const carriedFromSero = `state/memory agent/skills workspaces/global/memory workspaces/global/MEMORY.md
	workspaces/global/USER.md workspaces/global/IDENTITY.md workspaces/global/SCRATCHPAD.md workspaces/global/AGENTS.md`

// conversations lists what [ExportOptions.NoSessions] leaves out.
const conversations = stateDB + " sessions " + store.SeroWorkspace + "/memory/sessions"

// unwanted says why the file or folder at name, a slash-separated path from the home, stays out
// wherever it is, or returns "". A skill may have any name, so few rules apply to folders.
func unwanted(name string, info fs.FileInfo) string {
	base := strings.ToLower(path.Base(name))
	switch {
	case isVault(base, info.IsDir()):
		return whyCredentials
	case strings.Contains(base, `\`):
		return "Hermes cannot import a name with a backslash"
	case among(base, ".git .hg .svn"):
		return "version control data, which may hold keys"
	case among(base, "__pycache__ node_modules .venv venv .cache .pytest_cache .mypy_cache .ruff_cache .ds_store"),
		among(name, "skills/.hub/index-cache skills/.hub/quarantine skills/.hub/cairn-change"), strings.HasPrefix(base, ".cairn-export-"), files.IsTemp(base):
		return whyCache
	case base == ".curator_backups":
		return whyBackup
	case info.IsDir(), name == stateDB:
		return ""
	case !info.Mode().IsRegular():
		return "not a regular file"
	case name == "skills/.hub/audit.log", isMaterial(name) && hasSuffix(base, ".log"):
		return ""
	default:
		return unwantedFile(base, info.Size())
	}
}

func unwantedFile(base string, size int64) string {
	switch {
	case strings.HasPrefix(base, stateDB+"-"):
		return "a working file of state.db"
	case hasSuffix(base, ".md"):
		return ""
	case hasSuffix(base, ".bak .backup .orig .old .swp ~"), strings.Contains(base, ".bak."), strings.Contains(base, ".bak-"),
		strings.HasPrefix(base, "config.yaml") && base != "config.yaml" && !hasSuffix(base, ".lock .example .template"):
		return whyBackup
	case hasSuffix(base, ".log"), strings.Contains(base, ".log."), strings.HasPrefix(base, "request_dump"):
		return whyLogs
	case hasSuffix(base, ".tmp .pyc .pid"), hasSuffix(base, ".lock") && size == 0:
		return whyCache
	case hasSuffix(base, ".db-wal .db-shm .db-journal .sqlite-wal .sqlite-shm .sqlite-journal .sqlite3-wal .sqlite3-shm .sqlite3-journal"):
		return whyDatabase
	default:
		return ""
	}
}

// notCarried says why something that [carried] does not list stays out.
func notCarried(name string) string {
	switch {
	case name == "cairn":
		return "cairn's own folder, whose history holds whole settings files"
	case among(name, "profiles active_profile profiles.json"):
		return "other profiles"
	case among(name, "hermes-agent .worktrees bin node"):
		return "the agent's own program"
	case name == "logs":
		return whyLogs
	case among(name, "backups state-snapshots checkpoints"):
		return whyBackup
	case among(name, "whatsapp platforms pairing chrome-debug creds auth home"):
		return "signed-in sessions"
	case strings.Contains(name, "cache"), name == "tmp":
		return whyCache
	default:
		return whyForeign
	}
}

// isVault reports whether a file or folder with this lower-case name exists to hold credentials.
func isVault(base string, folder bool) bool {
	if folder {
		return among(base, "mcp-tokens .ssh .aws .gnupg .kube .docker .secrets .credentials")
	}
	if isSample(base) {
		return false
	}
	stem, _, _ := strings.Cut(strings.TrimPrefix(base, "."), ".")
	data := !strings.Contains(base[1:], ".") || strings.Contains(base, ".json") || hasSuffix(base, ".yaml .yml .toml .ini .txt .pickle")
	return isDotenv(base) || hasSuffix(base, ".pem .key .p12 .pfx .ppk .jks .keystore .kdbx .token .secret") ||
		among(base, ".netrc _netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd") ||
		among(stem, "id_rsa id_dsa id_ecdsa id_ed25519") || strings.HasPrefix(base, "honcho.json") ||
		data && (among(stem, "auth oauth token secret secrets credentials creds cookies api_key apikey") ||
			hasSuffix(stem, "_oauth _token -token _credentials -credentials") || strings.Contains(stem, "client_secret") ||
			among(stem, "service_account service-account slack_tokens"))
}

// isSample reports whether a file with this lower-case name shows how another is to be filled in.
func isSample(base string) bool { return hasSuffix(base, ".example .sample .template .dist") }

// isPublic reports whether a file that is named like a key is a certificate or a slide deck.
func isPublic(it item) bool {
	if !hasSuffix(strings.ToLower(it.name), ".pem .key") {
		return false
	}
	data, _ := store.ReadFile(it.source) // what cannot be read is not known to be public
	text := string(data)
	return !strings.Contains(text, "PRIVATE KEY") &&
		(strings.HasPrefix(text, "PK\x03\x04") || strings.Contains(text, "-----BEGIN CERTIFICATE-----") || strings.Contains(text, "-----BEGIN PUBLIC KEY-----"))
}

// isMaterial reports whether name is in a folder of what a skill comes with, as opposed to what it writes.
func isMaterial(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return among(part, "templates references assets examples tests")
	})
}

func isDotenv(base string) bool {
	if hasSuffix(base, ".md .py .js .ts .go") && !strings.HasPrefix(base, ".env") {
		return false
	}
	return strings.HasPrefix(base, ".env") || hasSuffix(base, ".env") || strings.Contains(base, ".env.") || among(base, "dotenv .flaskenv")
}

// isSettings reports whether credentials are to be cut out of the file at name by their keys. What a
// skill offers as a sample is not anyone's settings.
func isSettings(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !isMaterial(name) &&
		among(base, "config.yaml config.yml config.json settings.json settings.yaml mcp.json .mcp.json tokens.json profile.yaml")
}

// among reports whether word is in a list that white space separates.
func among(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if word == other {
			return true
		}
	}
	return false
}

// hasSuffix reports whether s ends in one of a list that white space separates.
func hasSuffix(s, suffixes string) bool {
	for suffix := range strings.FieldsSeq(suffixes) {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// within reports whether file is folder or lies below it.
func within(folder, file string) bool {
	rel, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(rel)
}
