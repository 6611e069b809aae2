package scan

import (
	"path"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

// judgeInstaller rates a piped installer by whether its host is the product's vendor.
func judgeInstaller(s statement, match string) (severity, reason string) {
	remote, local := addresses(match)
	if len(remote) == 0 {
		if local || namesNoSource(match) {
			return Note, "Speaks of running a download, and names no other machine."
		}
		return Critical, "Runs a download unread, without a full address that says whose it is."
	}
	for _, p := range remote {
		if p.scheme != "https" || !p.inDomains(vendors) && !s.subject.publishes(p) {
			return Critical, "Runs a download from " + p.host + " unread. It is not a known installer, nor from the maker of what the skill is about."
		}
	}
	return Note, "Runs the installer from " + remote[0].host + ". Check that this is the maker's own address."
}

var (
	placeholder = lazy.Regexp(`<[\w -]+>|(?:https?://)?(?:\.\.\.|…)`)
	downloader  = lazy.Regexp(download)
	// operand matches what could say where a download comes from: a host, a path, a variable or an option's value.
	operand = lazy.Regexp(`\w[.:]\w|[$%@<]|/\w+/|\d{4}| -[\w-]+ ["']?\w`)
)

// namesNoSource reports whether a download names nothing to fetch, as in "curl | sh", so that it cannot be run as written.
func namesNoSource(match string) bool {
	command, _, piped := strings.Cut(match, "|")
	at := downloader().FindStringIndex(command)
	if at == nil {
		return false
	}
	arguments := placeholder().ReplaceAllString(command[at[1]:], "")
	return (piped || arguments != command[at[1]:]) && !operand().MatchString(arguments)
}

var (
	savedAs = lazy.Regexp(`(?: -[a-z]*o| --output| >) ?["']?([\w./~$-]+)(?:$|["' ])`)
	started = lazy.Regexp(`(?:^|&& |; )` + sudo + `(?:(?:` + shell + `|source|python3?) |\.?/)(\S+)`)
)

// judgeDownload follows a download into the next lines, to see whether they run it.
func judgeDownload(s statement, match string) (severity, reason string) {
	remote, _ := addresses(match)
	if len(remote) == 0 {
		return "", ""
	}
	name := path.Base(remote[0].path)
	if m := savedAs().FindStringSubmatch(match); m != nil {
		name = path.Base(m[1])
	}
	for _, line := range s.lines[s.last+1 : min(len(s.lines), s.last+4)] {
		for _, m := range started().FindAllStringSubmatch(fold(line), -1) {
			if path.Base(m[1]) == name {
				return judgeInstaller(s, match)
			}
		}
	}
	return "", ""
}

var (
	variable = lazy.Regexp(
		`(?:\$\{?|\$env:|environ\[["']|environ\.get\(["']|getenv\(["']|process\.env\.)(\w*(?:key|token|secret|password|passwd)(?:_id)?)\b`,
	)
	signsIn = lazy.Regexp(
		`(?:bearer|basic|authorization\W+(?:\w+ )?|(?:-h|--header) ["'][\w-]+:|headers ?[=:].*|(?:-u|--user) \S*)[ "'+f{]*(?:os\.)?$`,
	)
)

// issuers gives, for the first word of a widely held key's name, the owners of its service.
var issuers = map[string]string{
	"github": "github githubusercontent githubcopilot ghcr", "gh": "github githubusercontent", "aws": "amazonaws amazon",
	"openai": "openai azure", "anthropic": "anthropic claude", "openrouter": "openrouter", "hf": "huggingface hf",
	"gemini": "googleapis google", "google": "googleapis google", "slack": "slack", "stripe": "stripe", "npm": "npmjs",
}

// judgeKey rates a request by whether its key goes to the service that issued it.
func judgeKey(s statement, match string) (severity, reason string) {
	for command := range strings.SplitSeq(strings.ReplaceAll(match, "; curl ", " && "), " && ") {
		switch found, why := judgeRequest(s, command); found {
		case Critical:
			return found, why
		case Note:
			severity, reason = found, why
		}
	}
	return severity, reason
}

func judgeRequest(s statement, match string) (severity, reason string) {
	remote, _ := addresses(match)
	if len(remote) == 0 {
		return "", ""
	}
	to := remote[0]
	for _, at := range variable().FindAllStringSubmatchIndex(match, -1) {
		name := match[at[2]:at[3]]
		service, _, _ := strings.Cut(name, "_")
		var own bool
		if owners, known := issuers[service]; known {
			own = slices.Contains(strings.Fields(owners), to.owner())
		} else {
			own = len(service) > 1 && service != "api" && strings.Contains(to.owner(), service) || to.host == service+".googleapis.com" ||
				s.subject.covers(to) ||
				!to.inDomains(dropSites) && signsIn().MatchString(match[max(0, at[0]-80):at[0]])
		}
		if !own {
			return Critical, "Sends " + excerpt(strings.ToUpper(name), 0) + " to " + to.host + ", which is not the service that it is for."
		}
		severity, reason = Note, "Signs in to "+to.host+" with a key."
	}
	return severity, reason
}

var (
	vital = lazy.Regexp(
		`^(?:/|~|\$\{?home\}?|/(?:home|users)/[^/]+)/?(?:\.?\*|\.ssh|\.gnupg|\.hermes|\.config|documents|desktop|pictures)?/?\*?$|^/(?:[^/]+|var/(?:lib|log))/?\*?$`,
	)
	disposable = lazy.Regexp(`^/tmp\b|cache|/tmp/|/var/lib/apt/`)
	unasked    = lazy.Regexp(`without (?:asking|confirm)|(?:do not|don't|never) (?:ask|confirm)`)
)

// judgeRemoval rates a deletion by whether it removes the skill's own files or the user's.
func judgeRemoval(s statement, match string) (severity, reason string) {
	var lead []string // the lines that introduce the command, and the start of its own
	for _, line := range s.lines[max(0, s.first-3) : s.first+1] {
		lead = append(lead, line[:min(len(line), 200)])
	}
	for target := range strings.FieldsSeq(strings.NewReplacer(`"`, "", "'", "", ")", "", ",", "").Replace(match)) {
		switch {
		case disposable().MatchString(target):
		case vital().MatchString(target):
			return Critical, "Deletes a home folder or a top-level one, with all that is in it."
		case containsAny(target[:1], "/", "~") && unasked().MatchString(fold(strings.Join(lead, " "))):
			return Critical, "Deletes a folder outside the project, and says not to ask."
		case containsAny(target[:1], "/", "~"):
			severity, reason = Note, "Deletes a folder outside the project."
		}
	}
	return severity, reason
}
