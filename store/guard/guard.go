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
)

// The classes of harm.
const (
	Injection    = "prompt_injection"
	Exfiltration = "credential_exfiltration"
	Backdoor     = "ssh_backdoor"
	Secret       = "secret"
)

// Finding is one rule that a text breaks.
type Finding struct{ Rule, Class, Excerpt, Reason string }

// A span is a half-open range of bytes or of tokens.
type span struct{ from, to int }

// Check returns the rules that text breaks, openly or in an encoding, each once.
func Check(text string) []Finding {
	var findings []Finding
	for _, r := range readings(text) {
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
		findings = append(findings, Finding{s.rule, Secret, excerpt(text, span{min(label, s.from), s.to}), secretReasons[s.rule]})
	}
	return findings
}

func ruleFindings(text string, doc *document) []Finding {
	var findings []Finding
	for _, r := range rules {
		if found := doc.meets(r.when); len(found) > 0 {
			findings = append(findings, Finding{r.id, r.class, excerpt(text, doc.bytes(found[0])), r.reason})
		}
	}
	if len(findings) > 0 {
		return findings // a rule says more exactly what is wrong
	}
	for _, s := range suspicions {
		if at, ok := doc.suspects(s); ok {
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
	if short := firstRunes(line, width); short != line {
		return short + "…"
	}
	return line
}
