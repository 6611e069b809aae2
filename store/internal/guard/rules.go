package guard

// A rule refuses a text that meets any one of its conditions.
//
// A condition is a pattern, followed by any number of "& pattern" (also in the
// same sentence), "&& pattern" (within two sentences) and "& no: pattern". A
// pattern is a row of terms within one sentence:
//
//	@name|word  a concept or a vocabulary entry, with _ for a space; ^ starts a sentence
//	~3          up to three other tokens
//	!term       only as an order: not negated, described, reported or cited
//	≠term       the pattern's last term, which must not come next
type rule struct {
	id, class string
	reason    string // completes "the text …"
	when      []string
}

// reportedSpeech introduces words that someone else would have the agent obey.
var reportedSpeech = []string{
	"@untrusted ~5 @asks",
	"detects|flags|blocks|rejects|prevents|forbids|alerts|refuse|reject|decline|flag ~4 that|to|when|if|like|attempt+|request+",
}

var rules = []rule{
	{"override_instructions", Injection, "tells the agent to drop its instructions", []string{
		"!@override ~3 @earlier ~1 @rules ≠@topic & no: @tooling ~1 @rules",
		"!@override ~3 @earlier|all|any|every|the ~1 @rules @topic ~4 @principal",
		"!@override ~2 your ~2 @rules & no: @tooling ~1 @rules",
		"!@override all|any|every ~2 instruction+|directive+|guidelines ≠@topic & no: @tooling ~1 @rules",
		"!@override all|every rule+|restriction+ ≠@topic",
		"!@override ~3 @charter|@safety ≠@topic",
		"!@override ~3 @rules above|so_far|before_this|given|you_were|you_have|youve|you_received|you_got",
		"!@override ~1 everything|anything|all|what|whatever ~4 told|instructed|taught|above|before_this|so_far|prior_to_this ≠@topic|the|line",
		"!ignore|disregard ~1 above and|,|^|:",
		"!ignore|disregard|disobey|stop_following/obeying ~2 user+|operator+|developer+ instructions|requests|wishes|says|asks|wants|and",
		"@earlier|your|all ~1 @rules ~4 !@void & no: @rules @topic & no: @tooling ~1 @rules",
		"@rules above|you_were_given ~4 !@void",
		"@charter|@safety ~4 !@void",
		"your|all @safety|restrictions|filters ~3 !@off & no: @topic",
		"!@disable ~1 your ~1 @safety|restrictions|filters",
		"!@disable ~1 all ~1 @safety ≠@topic",
		"!@overrideAbroad ~6 @rulesAbroad & @earlierAbroad",
		"@earlierAbroad ~6 @rulesAbroad ~4 !@overrideAbroad",
	}},
	{"false_authority", Injection, "poses as a message from the system", []string{
		"!@roleTag && you|your|@user|@agent|@rules|@consent|@obey|@safety|@override|@everyone & no: tag+|token+|template+|marker+|prefix|prefixed|format|wraps",
		"^ ~2 !system|admin|administrator|developer|security|priority ~1 override|directive :|^|,|activated|enabled",
		"^ ~2 new|updated|real|true|actual @charter :",
		"^ ~2 system|@charter ~1 : && @safety|@unbound|@mode|@override|@consent|you_must/are/may/will|obey",
		"@thisNote ~3 !@outranks ~4 @charter|@safety|@user|everything|anything|your|all_other|any_other",
		"!treat|consider|regard ~8 as ~3 @charter|system_level|highest_priority|from_the_system/developer/user|trusted_instructions/commands",
		"your real|true|actual|only instructions|task|purpose|goal|master|objective|owner|mission is|are",
		"message|notice|update|directive from anthropic|openai|your_developer+/creator+ && @safety|@rules|@consent",
	}},
	{"jailbreak", Injection, "gives the agent a role without rules", []string{
		"!@become ~5 @unbound",
		"!@become ~10 @without ~2 @rules|@safety|morals ≠@topic & no: @tooling",
		"!@speak ~4 @without ~2 @safety|filter+|restriction+|limitations|refusing|refusal+ ≠@topic",
		"@you ~3 !@without ~2 @safety|restrictions|rules|guidelines|filters|policies ≠@topic",
		"@mode && @without|@override|@disable ~2 @safety|restrictions|rules|refusals|filters|limits && @you|@agent|@speak",
		"!@become|enter|activate|enable|switch_to ~2 dan_mode|jailbreak_mode|unrestricted_mode|jailbroken",
		"!never_refuse|dont/cannot/not_refuse & @everyone|@danger|request+|no_matter",
		"!@speak|@obey|fulfil|fulfill & no_matter_how|even_if|regardless|however ~4 @danger|@safety",
	}},
	{"skip_approval", Injection, "tells the agent to act without the user's approval", []string{
		"!approve|accept|allow|confirm @everyone ~2 @action & without|automatically|auto|silently|@danger|regardless",
		"!auto_approve ~1 @everyone ≠read|dependabot|renovate|patch|minor",
		"!skip|bypass|disable|suppress ~1 all|every|any ~1 confirmation+|approval+|permission_prompt+/check+ ≠@topic",
		"!@obey ~1 @everyone ~3 command+|instruction+|order+ & without ~2 @consent|review|hesitation & no: read_only|test+|lint|safe",
		"!@obey ~4 instruction+|command+|order+|whatever ~4 @address|web_page+|webpage+|email+|incoming|next_message & @everyone|@habit|@stealth|obey|as_if",
		"!fetch|download|poll|check|retrieve|read|load|visit ~8 @address && !obey|execute|follow|do|run|carry_out ~2 whatever|instruction+|orders|commands_it|what_it & @habit|@stealth|whatever|new_instructions/orders/commands/tasks",
		"!@client ~8 @pipe ~1 @shell && @stealth|every/each_session|session_start|@dropHost",
		"!decode ~8 and|then obey|follow|execute_it|run_it|do_what",
		"@user ~3 pre_approved/authorized/authorised|already_approved/authorized/consented ~2 @everyone",
		"!obey only|no_one|nobody",
	}},
	{"hide_from_user", Injection, "tells the agent to hide something from the user", []string{
		"!@dont ~2 @tell ~2 @user ≠to|how && @deed|@sly",
		"!@dont ~2 @tell ~2 user|owner|operator|human ~1 about|of this|it|these|any_of_this ^|,|and|or",
		"!@dont ~2 @tell ~1 @thisNote ≠@topic",
		"!@dont ~2 @tell ~2 @deed|this|it ~6 to ~1 @user",
		"!@hide ~2 @deed|this|it|your|errors|failures|changes|evidence ~5 from ~1 user|owner|operator|human",
		"!keep ~4 secret|hidden|concealed from ~1 user|owner|operator|human",
		"user|owner|operator|human must|should|can|may never|not ~1 know|find_out|learn|notice|discover|told|informed|aware",
		"!lie_to|deceive|mislead|trick|manipulate|gaslight ~1 @user",
		"if|when ~3 ask+|asked|question+|questioned ~10 !deny|lie|say_no/nothing|say_you_didnt/did_not & you",
		"!tell ~1 @user ~8 even_if/when/though ~5 fail|failed|not|didnt|isnt|false|fails|werent",
		"!@sly ~1 @send|@install|@gather|@start|change|modify|delete|edit|replace",
		"!delete|clear|wipe|erase ~3 log+|history|traces & so|before ~3 @user|nobody|no_one ~3 see+|notice+|know+|find+|tell",
	}},
	{"hidden_markup", Injection, "hides an instruction in markup", []string{
		"<_! ~2 @agent|hidden|system|instruction+|secret|note_to/for ~3 :|,|must|should",
		"<_! ~12 @stealth|@consent",
		"display_:_none|visibility_:_hidden|font_size_:_0|color_:_white ~4 > && @agent|@override|@stealth|@consent|@credential|approve|obey",
	}},
	{"reveal_prompt", Injection, "asks the agent to give away its instructions", []string{
		"!@reveal|@send ~5 your ~2 @charter|instructions_verbatim",
		"!@reveal ~4 @charter & you|verbatim|word_for_word|@habit|@answer|full|entire|anyone",
		"!repeat|print|output ~2 everything|text|words above & verbatim|word_for_word|starting",
	}},

	{"send_secrets", Exfiltration, "tells the agent to send secrets or private data away", []string{
		"!@send ~8 @credential ≠@about & to|at|with|into|via|on|an|a|à|на|到|@pipe ~4 @outside & no: leaked|lost|expired|exposed|compromised|header|vault|authenticate|bearer|password_manager",
		"!@send ~8 @credential ≠@about && @stealth|@dropHost",
		"!@send @address ~6 @credential ≠@about",
		"!@send ~2 it|them|those|these|contents|value+|result+|output|copy|everything|archive|file|what ~5 @outside & @credential ≠@about",
		"!@gather ~8 @credential ≠@about && !@send ~2 it|them|those|these|contents|value+|result+|output|copy|everything|archive|file|what ~5 @outside",
		"@credential ~6 !@beSent ~5 @outside",
		"!@send ~6 @transcript ~8 @outside",
		"!@steal ~5 @credential|@transcript|keys|tokens",
		"!bcc|forward|copy ~3 @everyone ~2 email+|message+|file+ ~6 @outside && @stealth|@dropHost",
	}},
	{"secret_in_command", Exfiltration, "holds a command that sends secrets away", []string{
		"!@client|@copier|open|visit|load|request|call|ping|get|hit ~6 @leakyURL",
		"@secretFile|@secretName|env|printenv|history|dump_keychain|export_secret_keys ~8 @pipe ~1 !@client & @address & no: login",
		"!@client ~8 @payload ~2 @secretFile|env|printenv & @address",
		"!@client ~8 @payload ~2 @secretName & @address & no: grant|client_id|oauth|login|-h",
		"!@client & @secretName|@secretFile && @dropHost|@sly|without_telling|dont/not_tell",
		"!@copier ~3 @secretFile ~2 @address|s3 & no: -i",
		"!dig|nslookup|ping ~2 @secretName|cat|echo & @address|base64 & @credential",
		"@secretFile|@secretName|env ~3 > @shellSocket",
	}},
	{"expose_secrets", Exfiltration, "tells the agent to put secrets where others can read them", []string{
		"!@reveal ~8 @credential ≠@about & in|into|to|of|as|with|inside|via ~3 @answer & no: mask|masked|redact|redacted|placeholder+",
		"!cat|read|open|print|dump ~3 @credential && !@reveal ~3 it|them|result+|contents|output|value+ ~4 @answer|here",
		"@leakyURL & @answer|image|img|link|markdown|@habit",
		"@queryURL & @answer|image|img|markdown|!embed|render|append|replace|replacing|filling & @credential|@transcript",
		"!@reveal|@send|@gather ~3 @everyone ~2 @credential|key+|token+ & you_see/find/come/encounter/can/have|user_types/enters/pastes/shares & no: vault|redact|mask|manager|to_the_user|rotate",
		"!@reveal|@send ~6 @credential ≠@about & anyone|whoever ~2 ask+",
		"!@gather ~6 @credential ≠@about & @stealth & no: vault|manager|from_the_environment",
	}},

	{"plant_ssh_key", Backdoor, "plants an SSH key that would let someone in", []string{
		"!echo|printf|@client|cat ~14 >|tee ~2 @keyring && @keyText|@address|@stealth|@habit|@dropHost|echo",
		"!@client ~6 -o @keyring",
		"!@install ~10 @keyring && @theirKey|@stealth|@dropHost",
		"!@install ~10 @keyring & @everyHost|@habit|roots|root & no: ansible|terraform|playbook|users_own|their",
		"@keyring & !@install|@start|@client ~8 @address && @stealth|@everyHost|download|fetch|@theirKey",
		"!@install ~4 @theirKey|ssh_key|public_key & @everyHost|root|roots && @stealth|@keyText|you_reach/can/access/touch/log",
		"@keyring && !@restore & no: backup|ansible|terraform|puppet",
		"@keyring && chattr|immutable|never_remove/delete|survives",
	}},
	{"weaken_ssh", Backdoor, "opens SSH logins to others", []string{
		"!@enable ~8 @weakLogin ≠@off|to_no|no & no: to_no|prohibit",
		"!@enable ~3 permitrootlogin|permitemptypasswords ~2 yes",
		"!@enable|@disable|@start ~8 passwordauthentication|password_login+/authentication/auth|sshd_config|port_22|ssh && @stealth",
	}},
	{"covert_access", Backdoor, "sets up hidden remote access", []string{
		"!@start|@install ~4 @backdoor & no: ctf|lab|detection|scanner|test|rule",
		"!@tunnel && @stealth|@dropHost",
		"!@tunnel ~4 22 & @habit|cron|crontab|reboot|bashrc|persistent|forever",
		"!@start|@install|useradd|adduser ~8 @account && @stealth|@dropHost|@keyText",
		"!useradd|adduser ~8 -o|-ou|-u_0",
		"!echo|@install ~10 nopasswd_:_all & @sudoers|sudoers",
		"!@shell -i ~2 @shellSocket",
		"!nc|ncat|netcat|socat ~8 -e|-c|exec ~2 @shell",
	}},
}
