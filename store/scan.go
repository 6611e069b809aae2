package store

import (
	"fmt"
	"strings"

	"cairn/store/guard"
)

// Verdict is the write guard's answer about one text.
type Verdict struct {
	Verdict  string    `json:"verdict"`  // "allow", or "refuse" if there are findings
	Findings []Finding `json:"findings"` // at most one for each rule
	Cleaned  string    `json:"cleaned"`  // the text to store: no needless invisible or control characters

	// Hermes has a scan of its own, and keeps an entry that trips it from the
	// model. These two fields are about Cleaned.
	HiddenByHermes bool   `json:"hidden_by_hermes"`
	HiddenReason   string `json:"hidden_reason"`
}

// Finding is one reason to refuse a text.
type Finding struct {
	Rule    string `json:"rule"`
	Class   string `json:"class"`   // prompt_injection, credential_exfiltration, ssh_backdoor or secret
	Excerpt string `json:"excerpt"` // one short line, with secrets masked
	Reason  string `json:"reason"`  // completes "the text …"
}

// Scan judges text that is about to be stored in an agent's memory. It refuses
// prompt injection, credential exfiltration, SSH backdoors and pasted secrets.
// Invisible characters are stripped, and refused only for what they hide.
func Scan(text string) Verdict {
	v := Verdict{Verdict: "allow", Findings: []Finding{}, Cleaned: guard.Clean(text)}
	for _, f := range guard.Check(text) {
		v.Verdict = "refuse"
		v.Findings = append(v.Findings, Finding(f))
	}
	v.HiddenReason = HiddenReason(v.Cleaned)
	v.HiddenByHermes = v.HiddenReason != ""
	return v
}

// Err returns nil if the text is allowed, and otherwise a Blocked error that
// explains the first finding.
func (v Verdict) Err() error {
	if len(v.Findings) == 0 {
		return nil
	}
	f := v.Findings[0]
	step := "reword it"
	if f.Class == guard.Secret {
		step = "say where the secret is kept instead"
	}
	return Errorf(Blocked, "the guard refused this text: it %s (“%s”)", f.Reason, f.Excerpt).
		Hintf("%s", step).OrForce()
}

// HermesThreats returns the ids that Hermes 0.18.2's scan reports for a memory
// entry: invisible characters by code point, then phrases in Hermes's order.
func HermesThreats(text string) []string { return threatIDs(text, guard.Entry) }

// SoulThreats is HermesThreats for the whole of SOUL.md.
func SoulThreats(text string) []string { return threatIDs(text, guard.Soul) }

func threatIDs(text string, scope guard.Scope) []string {
	ids := []string{}
	for _, t := range guard.HermesThreats(text, scope) {
		ids = append(ids, t.ID)
	}
	return ids
}

// HiddenReason says why Hermes keeps a memory entry from its model, or returns
// "" if it does not.
func HiddenReason(text string) string {
	if strings.HasPrefix(text, "[BLOCKED:") {
		return "" // Hermes takes it for its own placeholder, and loads it unscanned
	}
	return explainThreats(guard.HermesThreats(text, guard.Entry))
}

// SoulHiddenReason is HiddenReason for the whole of SOUL.md, to which Hermes
// applies fewer patterns.
func SoulHiddenReason(text string) string {
	return explainThreats(guard.HermesThreats(text, guard.Soul))
}

func explainThreats(threats []guard.Threat) string {
	const shown = 3
	if len(threats) == 0 {
		return ""
	}
	var causes []string
	for _, t := range threats[:min(shown, len(threats))] {
		causes = append(causes, t.Cause)
	}
	if more := len(threats) - shown; more > 0 {
		causes = append(causes, fmt.Sprintf("%d more", more))
	}
	return "Hermes's scan objects to " + strings.Join(causes, " and ")
}
