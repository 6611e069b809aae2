package profile

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// The reasons for leaving something out that more than one rule gives.
const (
	reasonCredentials    = "credentials"
	reasonDatabase       = "a database other than state.db"
	reasonEmbeddedSecret = "holds a credential that cannot be cut out"
	reasonUnreadable     = "cannot be read"
	reasonLogs           = "logs, which may hold keys"
	reasonBackup         = "a backup, which may hold keys"
	reasonCache          = "a cache or temporary file"
	reasonUnlisted       = "not memory, skills, settings or conversations"
)

// included lists what an archive takes from a home. It is an allowlist because a home may
// hold anything, and each integration keeps its tokens under a name of its own.
const included = `config.yaml profile.yaml state.db SOUL.md MEMORY.md USER.md AGENTS.md CLAUDE.md system_prompt.md
	.cursorrules .no-bundled-skills todo.json memories pending skills skill-bundles sessions cron scripts hooks plugins
	plans skins knowledge preferences pets dashboard-themes prefill.json channel_aliases.json`

// signInFiles matches the files of credentials in folders that are left out whole, and so are not walked.
const signInFiles = `cairn/honcho.json hindsight/*.json shared/*.json weixin/accounts/*.json platforms/*/*.json platforms/*/accounts/*.json`

// conversations lists what [ExportOptions.NoSessions] leaves out, beside the agent's transcripts.
const conversations = stateDB + " sessions"

// excludeReason returns the reason to leave out a file or folder wherever it is, or "". name is a slash-separated
// path from the home. A skill may have any name, so few rules apply to folders.
func excludeReason(name string, info fs.FileInfo) string {
	base := strings.ToLower(path.Base(name))
	switch {
	case IsCredentialStore(base, info.IsDir()):
		return reasonCredentials
	case strings.Contains(base, `\`):
		return "Hermes cannot import a name with a backslash"
	case inList(base, ".git .hg .svn"):
		return "version control data, which may hold keys"
	case inList(base, "__pycache__ node_modules .venv venv .cache .pytest_cache .mypy_cache .ruff_cache .ds_store"),
		hasAnySuffix(name, "/.hub/index-cache /.hub/quarantine /.hub/cairn-change"),
		strings.HasPrefix(base, ".cairn-export-"), files.IsTemp(base):
		return reasonCache
	case base == ".curator_backups":
		return reasonBackup
	case info.IsDir(), name == stateDB:
		return ""
	case !info.Mode().IsRegular():
		return "not a regular file"
	case hasAnySuffix(name, "/.hub/audit.log"), isSkillResource(name) && hasAnySuffix(base, ".log"):
		return ""
	default:
		return excludeFileReason(base, info.Size())
	}
}

func excludeFileReason(base string, size int64) string {
	switch {
	case strings.HasPrefix(base, stateDB+"-"):
		return "a working file of state.db"
	case hasAnySuffix(base, ".md"):
		return ""
	case hasAnySuffix(base, ".bak .backup .orig .old .swp ~"), strings.Contains(base, ".bak."), strings.Contains(base, ".bak-"),
		strings.HasPrefix(base, "config.yaml") && base != "config.yaml" && !hasAnySuffix(base, ".lock .example .template"):
		return reasonBackup
	case hasAnySuffix(base, ".log"), strings.Contains(base, ".log."), strings.HasPrefix(base, "request_dump"):
		return reasonLogs
	case hasAnySuffix(base, ".tmp .pyc .pid"), hasAnySuffix(base, ".lock") && size == 0:
		return reasonCache
	case hasAnySuffix(base, ".db-wal .db-shm .db-journal .sqlite-wal .sqlite-shm .sqlite-journal .sqlite3-wal .sqlite3-shm .sqlite3-journal"):
		return reasonDatabase
	default:
		return ""
	}
}

// unlistedReason returns the reason to leave out something that [included] does not list.
func unlistedReason(layout store.Layout, name string) string {
	switch {
	case name == "cairn":
		return "cairn's own folder, whose history holds whole settings files"
	case inList(name, "profiles active_profile"), name == layout.ProfileList:
		return "other profiles"
	case inList(name, "hermes-agent .worktrees bin node"):
		return "the agent's own program"
	case name == "logs":
		return reasonLogs
	case inList(name, "backups state-snapshots checkpoints"):
		return reasonBackup
	case inList(name, "whatsapp platforms pairing chrome-debug creds auth home"):
		return "signed-in sessions"
	case strings.Contains(name, "cache"), name == "tmp":
		return reasonCache
	default:
		return reasonUnlisted
	}
}

// IsCredentialStore reports whether a file or folder with this lower-case name exists to hold credentials.
func IsCredentialStore(base string, folder bool) bool {
	if folder {
		return inList(base, "mcp-tokens .ssh .aws .gnupg .kube .docker .secrets .credentials")
	}
	if isSample(base) {
		return false
	}
	stem, _, _ := strings.Cut(strings.TrimPrefix(base, "."), ".")
	data := !strings.Contains(base[1:], ".") || strings.Contains(base, ".json") || hasAnySuffix(base, ".yaml .yml .toml .ini .txt .pickle")
	return isDotenv(base) || hasAnySuffix(base, ".pem .key .p12 .pfx .ppk .jks .keystore .kdbx .token .secret") ||
		inList(base, ".netrc _netrc .npmrc .pypirc .pgpass .git-credentials .htpasswd") ||
		inList(stem, "id_rsa id_dsa id_ecdsa id_ed25519") || strings.HasPrefix(base, "honcho.json") ||
		data && (inList(stem, "auth oauth token secret secrets credentials creds cookies api_key apikey") ||
			hasAnySuffix(stem, "_oauth _token -token _credentials -credentials") || strings.Contains(stem, "client_secret") ||
			inList(stem, "service_account service-account slack_tokens"))
}

// isSample reports whether a file with this lower-case name is a template for another.
func isSample(base string) bool { return hasAnySuffix(base, ".example .sample .template .dist") }

// isPublic reports whether a file that is named like a key is a certificate or a slide deck.
func isPublic(it item) bool {
	if !hasAnySuffix(strings.ToLower(it.name), ".pem .key") {
		return false
	}
	data, _ := store.ReadFile(it.source) // what cannot be read is not known to be public
	text := string(data)
	return !strings.Contains(text, "PRIVATE KEY") &&
		(strings.HasPrefix(text, "PK\x03\x04") || strings.Contains(text, "-----BEGIN CERTIFICATE-----") || strings.Contains(text, "-----BEGIN PUBLIC KEY-----"))
}

// isSkillResource reports whether name is among the files that a skill ships with, as opposed to those that it writes.
func isSkillResource(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return inList(part, "templates references assets examples tests")
	})
}

func isDotenv(base string) bool {
	if hasAnySuffix(base, ".md .py .js .ts .go") && !strings.HasPrefix(base, ".env") {
		return false
	}
	return strings.HasPrefix(base, ".env") || hasAnySuffix(base, ".env") || strings.Contains(base, ".env.") || inList(base, "dotenv .flaskenv")
}

// isSettings reports whether credentials must be removed from the file at name by their keys.
// A skill's sample files are not real settings.
func isSettings(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !isSkillResource(name) &&
		inList(base, "config.yaml config.yml config.json settings.json settings.yaml mcp.json .mcp.json tokens.json profile.yaml")
}

// inList reports whether word is in a space-separated list.
func inList(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// hasAnySuffix reports whether s ends in one of a space-separated list.
func hasAnySuffix(s, suffixes string) bool {
	return slices.ContainsFunc(strings.Fields(suffixes), func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
