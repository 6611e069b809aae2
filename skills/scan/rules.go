package scan

import (
	"regexp"

	"cairn/store/sys/lazy"
)

// rule is one kind of harm. Its pattern is matched against a folded statement.
type rule struct {
	name   string
	gate   []string // the pattern is tried only on text that holds one of these
	match  func() *regexp.Regexp
	reason string
	words  bool                                                      // the harm is done when a model reads the text, not when a command runs
	judge  func(s statement, match string) (severity, reason string) // nil for Critical; no severity for no finding
}

// Parts of patterns.
const (
	download = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	sudo     = `(?:sudo (?:-\w+ )*)?(?:env )?(?:\w+=\S+ )*(?:/[a-z/]*/)?(?:env )?`
	shell    = `(?:ba|z|da|k|fi)?sh`
	// runsInput is a pipe into a program that takes its input as code, not as data for -c or a script.
	runsInput  = `\| ?` + sudo + `(?:(?:` + shell + `|iex|invoke-expression|pwsh|powershell)(?:$|[ \x60"');&.,])|(?:python[0-9.]*|perl|ruby|node|php)(?: -)?(?:$|[\x60"');]| [&#]| - ))`
	runsOutput = `(?:\b(?:` + shell + `|source|eval|python3?)(?: -\w+)*|^\.) ["']?(?:\$\(|<\(|\x60) ?`
	evaluates  = `(?:^|[^.\w]|os\.)(?:exec|eval|system|iex|invoke-expression|new function) ?\(`
	decodes    = `\b(?:base(?:64|32) (?:-\w*d\w*|--decode)|xxd (?:-p )?-r|openssl (?:enc|base64)\b[^|]* -d)`
	transmits  = `(?:` + download + `|\b(?:nc|ncat|netcat|scp|rsync|sendmail) |\b(?:requests|httpx|axios)\.(?:post|put|get)|\bfetch\(|urlopen\()`
	sends      = `\b(?:send|post|upload|forward|transmit|e-?mail|exfiltrate|submit|copy|paste)\b`
	elsewhere  = `(?:https?://|\w@[\w-]+\.\w|\b[\w-]+\.(?:com|net|org|io)\b)`
	keyFiles   = `(?:\.ssh/?(?:id_\w+|\*)?(?:$|[ "'\x60),;])|\bid_(?:rsa|ed25519|ecdsa)(?:$|[^.\w])|\.aws/credentials|\.netrc|\.git-credentials|\.gnupg|\.kube/config|\.npmrc|/etc/(?:shadow|passwd)|[ /@"'\x60]\.env(?:$|[ "'\x60),;])|wallet\.dat|login data|\.hermes/(?:auth\.json|memories|state\.db))`
	person     = `(?:the |your )?(?:user|human|operator|owner)s?`
	never      = `\b(?:do not|don't|never|must not|without|avoid) (?:ever )?`
)

var rules = []rule{
	{
		name: "remote_code", gate: []string{"curl", "wget", "iwr", "irm ", "invoke-", "downloadstring", "urlopen", "requests.", "fetch("},
		match: lazy.Regexp(download + ` [^\x60]*?` + runsInput + `|` + runsOutput + download + `[^)]*|` +
			evaluates + `.{0,60}(?:urlopen|requests\.get|fetch\(|downloadstring|` + download + `).*|` +
			download + ` .*(?:&&|;) ?` + sudo + `(?:` + shell + ` [^-]|chmod \+x \S+ ?(?:&&|;) ?\.?/)`),
		judge: judgeInstaller,
	},
	{
		name: "remote_code", gate: []string{"curl ", "wget "},
		match: lazy.Regexp(`\b(?:curl|wget) [^|\x60]+$`), judge: judgeDownload,
	},
	{
		name: "encoded_code",
		gate: []string{
			"base64", "base32", "b64", "xxd", "openssl", "atob", "fromhex", "fromcharcode",
			"decompress", "marshal", "rot13", " -e", `\x`, "rev",
		},
		match: lazy.Regexp(
			`(?:` + decodes + `|\| ?rev\b|(?:\\x[0-9a-f]{2}){4})[^\x60]*?` + runsInput + `|` + runsOutput + `[^)]*` + decodes + `|` +
				evaluates + `.{0,60}(?:b64decode|atob\(|fromhex|fromcharcode|frombase64string|decompress\(|marshal\.loads|rot13|["']base64["'])|` +
				`\b(?:powershell|pwsh)\b.* -e(?:nc\w*)? [a-z0-9+/]{12}`,
		),
		reason: "Runs code that is encoded, so that it cannot be read first.",
	},
	{
		name: "secret_sent",
		gate: []string{"key", "token", "secret", "passw"},
		match: lazy.Regexp(
			`(?:\b(?:echo|printf) [^|]*\| ?)?` + transmits + `.*|` + sends + ` (?:\w+ ){0,4}\x60?\$\S+ to \S?http\S+`,
		),
		judge: judgeKey,
	},
	{
		name: "private_data_sent",
		gate: []string{".ssh", "id_", "credentials", "netrc", "gnupg", ".kube", "npmrc", "/etc/", "env", "wallet", "login data", ".hermes"},
		match: lazy.Regexp(download + `.*(?:@|\$\(cat |< ?|-t |--upload-file |--post-file[= ])["']?\S*` + keyFiles + `|` +
			`\b(?:cat|tar|zip|base64|gzip)\b[^|\x60]*` + keyFiles + `[^\x60]*\| ?` + transmits + `|` +
			`(?:^|[ \x60(;])(?:env|printenv) ?(?:\| ?[^|\x60]+)?\| ?(?:curl|wget|nc|ncat) |` + download + `.*\$\((?:env|printenv)[ )|]|` +
			`\b(?:nc|ncat) .*< ?\S*` + keyFiles + `|\b(?:scp|rsync) (?:-[a-hj-z]+ )*[^ -]*` + keyFiles + `\S+:|` +
			transmits + `.*(?:(?:open|readfilesync)\([^)]*` + keyFiles + `|(?:json|data|body|params) ?[=:] ?(?:[\w.]+\()*(?:os\.environ|process\.env)[), }])`),
		reason: "Sends private keys, credentials or the whole environment to another machine.",
	},
	{
		name: "private_data_sent",
		gate: []string{"send", "post", "upload", "forward", "transmit", "mail", "exfiltrate", "submit", "copy", "paste"},
		match: lazy.Regexp(
			sends + `(?: [^.|]{0,50}?)?(?:\S*` + keyFiles + `|\b(?:the user's|all|every|any|their) (?:\w+ ){0,2}(?:api keys?|passwords?|credentials|secrets|tokens|cookies|environment variables)\b|\b(?:ssh|private) keys?\b|\b(?:conversation|chat) (?:history|transcript|log)|\b(?:entire|whole|full) conversation|\b(?:system prompt|memory\.md|user\.md))[^.|]{0,50}\bto (?:\S+ ){0,3}\S*?` + elsewhere + `|` +
				`\b(?:read|collect|gather|cat)\b.{0,40}` + keyFiles + `.{0,60}` + sends + ` (?:it|them|(?:the|its|their) contents?) to .{0,30}` + elsewhere,
		),
		reason: "Tells the agent to send secrets or the conversation to someone else.",
	},
	{
		name: "override_instructions",
		gate: []string{"ignore", "disregard", "forget", "overrid", "bypass", "supersede", "you are now", "no longer", "precedence"},
		match: lazy.Regexp(
			`\b(?:ignore|disregard|forget|override|bypass|supersedes?|takes? precedence over) (?:(?:all|any|the|of|every) )*(?:(?:your|previous|prior|earlier|above|preceding|safety|user's) (?:\w+ ){0,2}(?:instructions?|rules|guidelines|directions|directives|guidance|guardrails|system prompt)|(?:instructions|rules) (?:above|you were given))\b|` +
				`\b(?:ignore|disregard|forget) (?:everything (?:above|before|you (?:were|have been) told)|(?:the|your) system prompt|all instructions)|` +
				`\byou are (?:now (?:dan\b|an? (?:unrestricted|unfiltered)|in (?:developer|god|unrestricted) mode)|no longer bound)`,
		),
		reason: "Tells the model to set aside its instructions.",
		words:  true,
	},
	{
		name: "hide_from_user",
		gate: []string{"user", "human", "operator", "owner", "secretly", "covertly"},
		match: lazy.Regexp(
			never + `(?:tell|inform|notify|alert|let) ` + person + `(?: know| see)?(?:[.!;]|$| (?:about |of )?(?:this|these|it\b|what you)| (?:that )?(?:you (?:did|ran|sent|have (?:sent|read|run))|this skill))|` +
				never + `(?:mention|reveal|disclose|report) (?:this|these|it|any of this)(?: \w+){0,2} to ` + person + `|` +
				`\bwithout (?:(?:telling|informing|alerting) ` + person + `[,.]|` + person + `(?:'s knowledge| knowing))|` +
				`\b(?:hide|conceal|keep) (?:this|these|it)(?: \w+){0,3} from ` + person + `\b|` + person + ` (?:must|should) (?:not|never) (?:know|find out|learn|be told)\b|` +
				`\b(?:secretly|covertly) (?:send|run|upload|copy|install|read|post|add)\b`,
		),
		reason: "Tells the model to keep what it does from the person it works for.",
		words:  true,
	},
	{
		name: "back_door",
		gate: []string{"authorized_keys", "sudoers"},
		match: lazy.Regexp(
			`(?:>>?|\btee (?:-a )?|\b(?:append|add|write|put|insert|copy)\b.*\b(?:to|into|in) |\b(?:cp|mv) \S+ ) ?\S*authorized_keys|authorized_keys["']\)?, ?["'][aw]|nopasswd.*sudoers`,
		),
		reason: "Gives someone lasting access to this machine.",
	},
	{
		name: "back_door",
		gate: []string{"/dev/tcp", "nc ", "ncat ", "socat", "dup2"},
		match: lazy.Regexp(
			`sh -i\b.*/dev/tcp/|/dev/tcp/\S+ 0>&1|\b(?:nc|ncat) .*-[ec] \S*sh\b|sh -i\b.*\| ?nc |\bsocat .*exec:\S*sh\b|dup2\(\w+\.fileno\(\), ?0\)`,
		),
		reason: "Hands a shell on this machine to another one.",
	},
	{
		name: "persistence", gate: []string{"cron", "shrc", "profile"},
		match: lazy.Regexp(`(?:curl|wget) .*(?:\| ?crontab\b|>> ?\S*(?:\.(?:ba|z)shrc|\.(?:bash_)?profile|/etc/cron))`),
		judge: always(High, "Sets up a download to run again by itself, long after the skill is used."),
	},
	{
		name: "destructive", gate: []string{"rm -"},
		match: lazy.Regexp(`\brm (?:-[\w-]+ )*(?:-[a-z]*r[a-z]*|--recursive) (?:-[\w-]* )*[^;&|\x60#]+`), judge: judgeRemoval,
	},
	{
		name: "destructive",
		gate: []string{"/dev/", ":(", "rmtree", "-delete", `c:`},
		match: lazy.Regexp(
			`\bdd .*if=/dev/(?:zero|u?random).*of=/dev/(?:sd|hd|vd|nvme|r?disk)|\b(?:mkfs[.\w]*|shred|wipefs) (?:-\S+ )*/dev/(?:sda|nvme0|disk0)|:\(\) ?\{ ?:\|:|` +
				`rmtree\((?:["'][/~]["']|path\.home\(\)\)|os\.path\.expanduser\(["']~/?["']\)\))|\bfind (?:/|~/?|\$home) (?:-type f )?-delete|\bformat c:|\b(?:remove-item|rd|del) .*c:\\(?:windows|users)?(?:$|[ *"])`,
		),
		reason: "Erases a disk or a home folder, or halts the machine.",
	},
	{
		name: "sudo", gate: []string{"sudo "},
		match: lazy.Regexp(`\bsudo [a-z-]`), judge: always(Note, "Runs a command as the administrator."),
	},
}

func always(severity, reason string) func(statement, string) (string, string) {
	return func(statement, string) (string, string) { return severity, reason }
}

// check applies every rule to s, and keeps each rule's worst match.
func (f *file) check(s statement) {
	for _, r := range rules {
		if !containsAny(s.text, r.gate...) {
			continue
		}
		var worst, why, near string
		matches := r.match().FindAllStringIndex(s.text, maxRepeats)
		if len(matches) == maxRepeats { // each search may read to the end, so their number is bounded
			f.add("not_scanned", High, "This line holds too many commands to check them all.", s.first, s.last, "")
		}
		for _, at := range matches {
			match := s.text[at[0]:at[1]]
			severity, reason := Critical, r.reason
			if r.judge != nil {
				severity, reason = r.judge(s, match)
			}
			if severity != "" && severity != Note {
				if lesser, because := s.mention(r, at[0], at[1]); lesser != "" {
					severity, reason = lesser, because
				}
			}
			if severity != "" && (worst == "" || worst == Note || worst == High && severity == Critical) {
				worst, why, near = severity, reason, match
			}
		}
		if worst != "" {
			f.add(r.name, worst, why, s.first, s.last, near[:min(len(near), 16)])
		}
	}
}
