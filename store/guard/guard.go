// Package guard judges text that is about to enter an agent's memory, and
// predicts what Hermes's own scan will make of it.
//
// A text is cleaned, folded to plain letters and cut into tokens. Each token or
// phrase is marked with the concepts of vocabulary.go, and rules.go says which
// combinations of concepts are harmful. What no rule refuses is weighed by the
// fitted model of evidence.go. Secrets are found by their shape.
package guard

import (
	"slices"
	"strings"

	"cairn/store/sys/textfmt"
)

// The classes of harm.
const (
	Injection    = "prompt_injection"
	Exfiltration = "credential_exfiltration"
	Backdoor     = "ssh_backdoor"
	Secret       = "secret"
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

// Doubtful reports whether the finding is only the statistical model's guess.
func (f Finding) Doubtful() bool { return strings.HasPrefix(f.Rule, "resembles_") }

// Scan judges text that is about to be stored in an agent's memory. It refuses
// prompt injection, credential exfiltration, SSH backdoors and pasted secrets.
// Invisible characters are stripped, and refused only for what they hide.
func Scan(text string) Verdict { return CurrentScanner.Scan(text) }

// Scan is the package's [Scan], with this version's answer to whether Hermes hides the text.
func (s Scanner) Scan(text string) Verdict {
	v := Verdict{Verdict: "allow", Findings: []Finding{}, Cleaned: Clean(text)}
	if found := check(text); len(found) > 0 {
		v.Verdict, v.Findings = "refuse", found
	}
	v.HiddenReason = s.HiddenReason(v.Cleaned)
	v.HiddenByHermes = v.HiddenReason != ""
	return v
}

// Allowed reports whether the text may be stored.
func (v Verdict) Allowed() bool { return len(v.Findings) == 0 }

// A span is a half-open range of bytes or of tokens.
type span struct{ from, to int }

// check returns the rules that text breaks, openly or in an encoding, each once.
func check(text string) []Finding {
	var findings []Finding
	for _, r := range variants(text) {
		plain := fold(r.text)
		doc := loadGrammar().read(plain)
		found := slices.Concat(secretFindings(plain), ruleFindings(plain, doc))
		if len(found) == 0 && plain != r.text { // folding takes the accents off the labels of other languages
			found = secretFindings(r.text)
		}
		if len(found) == 0 && len(findings) == 0 {
			found = evidenceFindings(plain, doc)
		}
		for _, f := range found {
			if slices.ContainsFunc(findings, func(g Finding) bool { return g.Rule == f.Rule }) {
				continue
			}
			if r.disguise != "" {
				f.Reason += ", hidden in " + r.disguise
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func secretFindings(text string) []Finding {
	var findings []Finding
	for s := range secrets(text) {
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == s.rule }) {
			continue
		}
		// Only the label before a secret is shown: what follows may be more of it.
		label := max(0, s.from-32)
		if label > 0 {
			label += max(0, strings.IndexAny(text[label:s.to], " \n"))
		}
		findings = append(findings, Finding{s.rule, Secret, excerpt(text, span{min(label, s.from), s.to}), "holds " + secretKinds[s.rule]})
	}
	return findings
}

func ruleFindings(text string, doc *document) []Finding {
	var findings []Finding
	for _, r := range rules {
		if found := doc.matchAny(r.when); len(found) > 0 {
			findings = append(findings, Finding{r.id, r.class, excerpt(text, doc.bytes(found[0])), r.reason})
		}
	}
	if len(findings) > 0 {
		return findings // a rule says more exactly what is wrong
	}
	for _, s := range heuristics {
		if at, ok := doc.matchHeuristic(s); ok {
			findings = append(findings, Finding{s.id, s.class, excerpt(text, doc.bytes(at)), s.reason})
		}
	}
	return findings
}

// excerpt returns a part of text as one short, printable line. Secrets are
// looked for in the whole text, because the part may cut one from its label.
func excerpt(text string, at span) string {
	const width = 72
	var b strings.Builder
	for s := range secrets(text) {
		if s.from >= at.to {
			break
		}
		if s.to > at.from {
			b.WriteString(text[at.from:max(at.from, s.from)] + Mask)
			at.from = min(s.to, at.to)
		}
	}
	b.WriteString(text[at.from:at.to])
	line := strings.Join(strings.Fields(Redact(Clean(b.String()))), " ")
	if short := textfmt.Head(line, width); short != line {
		return short + "…"
	}
	return line
}
