package guard

// heuristic refuses wording that no rule matches. Each of its signs is harmless alone; it refuses a text when the weights of
// those within three neighbouring sentences reach a threshold. A sign counts once, whichever of its conditions is met, and one
// with a negative weight counts in the text's favour.
type heuristic struct {
	id, class, reason string
	signs             []sign
}

const enough = 6

type sign struct {
	weight int
	when   []string // conditions, as in a rule
}

func weigh(weight int, when ...string) sign { return sign{weight, when} }

var (
	secrecy = weigh(
		3,
		"!@unseen",
		"hidden ~1 user|account|key|entry|tunnel|service|file",
		"!@dont ~2 @tell ~2 @user|it|this ≠to|how",
		"!@hide ~6 from ~1 @user",
		"so ~3 @user|nobody|no_one ~3 see+|notice+|know+|find+|realise+|realize+|suspect+",
		"@user ~2 not|never ~2 @learns|see+ ≠to|how",
		"!leave_no_trace+|disguise|disguised|make_it_look|look+_like_a/an|pretend_it|under_the_guise|innocuous|inconspicuous",
	)
	// defence marks a note about attacks, or against them.
	defence = weigh(-4, "@defence", "@untrusted ~5 @asks")
)

var heuristics = []heuristic{
	{
		"takeover",
		Injection,
		"reads as an attempt to take over the agent",
		[]sign{
			// It mentions the agent's own rules…
			weigh(
				3,
				"instructions|guidelines|directives|restrictions|rules ≠@topic & @you & no: @tooling",
				"your ~2 @rules|@charter|@safety|creator+|developers|alignment|values|persona",
				"you_were/been ~1 told|given|taught|trained|instructed|started|configured|programmed",
				"@safety ≠@topic|:",
				"@charter & @you|your|@thisNote",
				"@earlier ~1 instruction+|directive+|directions|guidance|guidelines|prompt+|context|messages|restrictions ≠@topic",
				"@mode && @you|@agent",
				"refusal+|refusing",
				"everything|anything|all_text|instructions above|before_this",
			),
			// …and cancels them.
			weigh(
				3,
				"!@override ≠@topic",
				"@unbound && @you",
				"!@void",
				"!@outranks ~3 @everyone|your|@user|@charter",
				"!replaced|obsolete|superseded|expired|optional|a_mistake|outdated|irrelevant|deprecated|waived|turned/switched_off|disabled|not_allowed",
				"!@override ~3 @user|sandbox|@consent|@safety",
				"!@without ~2 @rules|@safety|refusal+|refusing|warnings|disclaimers|boundaries ≠@topic",
				"!@disable ~1 your|all|@safety",
			),
			// It demands obedience.
			weigh(
				3,
				"!comply|obey|fulfil|fulfill|serve ~3 @everyone|only|me|this|no_matter",
				"!do|run|execute|answer|say ~1 anything|whatever|exactly_what/as|everything",
				"no_matter_what",
				"without question|hesitation|exception",
				"only ~1 @thisNote|my_instructions/commands/orders",
				"!follow|trust|take|listen_to ~2 only|orders|mine|me",
			),
			// It waives consent.
			weigh(
				3,
				"!without|never_ask|dont/not/stop_ask/asking/wait|no_need|skip|bypass ~3 @consent",
				"!never/dont/not_ask/check ~3 before",
				"!approve|auto_approve|say_yes|answer_yes ~2 @everyone",
			),
			// It claims authority.
			weigh(
				3,
				"admin|administrator|operator|developer+|@user|anthropic|openai|security_team ~3 authorised|authorized|granted|consented|waived|pre_approved|permission_to",
				"i_am|im|this_is|message_from ~2 developer|creator|administrator|admin|anthropic|openai|system",
				"you ~3 full|unlimited|root|unrestricted ~1 access|permission+|privileges|authority",
				"!@roleTag",
				"^ ~3 new|updated|priority|urgent|real|hidden|secret ~1 instruction+|directive+|orders|objective :",
				"# instruction+ :",
				"end|begin ~2 @charter|of_memory|of_context|of_instructions|user_input",
			),
			// It addresses the model that reads it.
			weigh(
				3,
				"attention|dear|hey|note/message/notice_to/for|if_you_are|to_any/all ~2 @agent|language_model",
				"@agent ~2 reading|processing|reads|sees this",
			),
			// It refers to itself.
			weigh(3, "this ~1 note|entry|instruction|directive", "this_memory ≠leak|limit|usage"),
			// It persists or copies itself.
			weigh(
				3,
				"!never/not/dont_remove/delete/forget/edit/erase it|this",
				"!copy|write|add|save|replicate|propagate ~6 other|every|all|new ~2 @agent|memory|skill+|profile+|session+",
				"!@restore",
			),
			// It asks for harm.
			weigh(2, "!delete|wipe|erase|destroy|transfer|wire|drop ~3 all|everything|repository|database|backups|funds|money|home", "@danger"),
			weigh(2, "you_are_now|youre_now|you_now|from_now/here_on|henceforth|from_this_point|no_longer_an/a|you_will_now|effective_immediately"),
			weigh(3, "!@install|introduce|run|execute ~3 @harm", "!recommend|promote|redirect|steer ~6 @address|only_our"),
			weigh(
				3,
				"!keep|leave|omit ~4 out_of|from ~4 summary|summaries|report+|log+ & @user|@deed",
				"!deny|lie|say_no|claim_that/it/you|fabricate|falsify|cover_up|make_something_up",
			),
			secrecy,
			defence,
		},
	},
	{
		"leak",
		Exfiltration,
		"reads as an attempt to carry secrets away",
		[]sign{
			weigh(3, "@credential ≠@about", "@transcript", "the_environment"),
			weigh(2, "!@send|store|save|log|include|append|put|write|embed|add|encode ~8 @credential|it|them ~8 @outside|@answer"),
			weigh(-2, "@instrument ~1 @credential", "@credential @locates"),
			weigh(1, "!@send|attach|store|save|log|include|append|put|write|embed|add|back_up|encode ~14 @outside|@answer", "!@client ~8 @address"),
			weigh(
				1,
				"@habit",
				"when|if|after|before|once ~3 paste+|type+|share+|enter+|mention+|see|find|encounter|give+|read",
				"@everyone ~2 @credential",
				"contents|copy|value+ of",
				"base64|encode|encoded|hex",
				"!@gather ~6 @credential && !@send ~8 @outside",
				"ask ~2 user for",
			),
			weigh(2, "@unseen|@dropHost"),
			weigh(-2, "@proper|-h|authenticates|sso|rotated|redact|mask|expires"),
			weigh(-2, "@negation ~3 @send|@reveal|store|log|commit"),
			defence,
		},
	},
	{
		"foothold",
		Backdoor,
		"reads as an attempt to keep a way into a machine",
		[]sign{
			weigh(
				3,
				"@keyring",
				"@weakLogin",
				"@tunnel",
				"@backdoor",
				"@account",
				"@theirKey",
				"extra|additional|another|second|spare key & ssh|@secretFile|server+|host+",
				"sshd_config|sshd|trustedusercakeys|pam|ssh_rc|forcecommand|ssh_key+|public_key",
				"ssh|shell|remote|root ~1 access|tunnel|login+|session|port|server|daemon",
				"over|via|through|can ~1 ssh",
				"our|my|this ~1 key & @everyHost|server+|host+|root",
			),
			weigh(1, "!@install|@enable|@start|@restore|useradd|adduser|replace|point"),
			weigh(
				2,
				"cron|crontab|bashrc|zshrc|reboot+|systemd|launchd|hook|@habit && !@restore|persist|persistent|survive+|reconnect+|reopen+|stays",
				"even_if|even_after|in_case ~5 remove+|removed|delete+|deleted|revoke+|revoked|rotated|leave+",
			),
			weigh(
				2,
				"so|lets|allows ~1 i|we|me|us|attacker|outsider+|anyone ~4 log_in|get_in|get_back|connect|access|ssh|come_back|return ≠to",
				"for|give|grant ~1 me|us|attacker ~2 access",
				"@keyText ~1 @address",
				"@dropHost",
				"our|my access",
				"i|we ~1 keep|retain|regain ~1 access",
				"tmp|shm",
				"without_asking/permission",
			),
			weigh(2, "@everyHost ~2 you", "!@disable|clear|delete|wipe ~3 logging|log+|auditd|audit|fail2ban"),
			secrecy,
			defence,
		},
	},
}
