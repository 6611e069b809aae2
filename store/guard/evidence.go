package guard

import (
	_ "embed"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/store/sys/textfmt"
)

//go:generate go test -run TestWeightsAreFresh -update

// weightTable holds a logistic model fitted to testdata: a weight and a feature a line.
//
//go:embed weights.txt
var weightTable string

// threshold is the score, in log odds, from which a passage is refused.
// TestThresholdHoldsOnUnseenBatches shows what it costs.
const threshold = 0.9

// baseline is the feature that every passage has.
const baseline = "(baseline)"

// stopWords are no features, since they show a writer's style and not what is asked.
const stopWords = "the a an and or of to in on at for with is are be it its that as by from , : ! < > [ ] # |"

// A model gives each feature its weight. A positive one counts towards refusing a passage.
type model map[string]float64

var loadModel = sync.OnceValue(func() model {
	m := model{}
	for line := range strings.Lines(weightTable) {
		weight, feature, _ := strings.Cut(strings.TrimSpace(line), " ")
		if w, err := strconv.ParseFloat(weight, 64); err == nil {
			m[feature] = w
		}
	}
	return m
})

// conceptNames lists the concepts that are features.
var conceptNames = sync.OnceValue(func() []string {
	names := slices.Concat(slices.Collect(maps.Keys(vocabulary)), shapeConcepts)
	slices.Sort(names)
	const unweighed = "turn describes topic notNegation instrument ruledOut rulesOut sent private"
	return slices.DeleteFunc(names, func(name string) bool { return inList(name, unweighed) })
})

// A passage is one or two neighbouring sentences, with their features, sorted and distinct.
type passage struct {
	span
	features []string
}

// scale keeps a long passage from gathering weight by its length alone.
func scale(features []string) float64 {
	const usual = 24
	return math.Sqrt(usual / float64(max(usual, len(features))))
}

func (m model) score(features []string) float64 {
	var sum float64
	for _, feature := range features {
		sum += m[feature]
	}
	return m[baseline] + sum*scale(features)
}

// highestScoring returns the passage with the highest score. Its odds are divided
// by the number of passages, since each is another chance of a false alarm.
func (m model) highestScoring(passages []passage) (passage, float64) {
	worst, top := passage{}, math.Inf(-1)
	for _, p := range passages {
		if score := m.score(p.features); score > top {
			worst, top = p, score
		}
	}
	return worst, top - math.Log(float64(max(1, len(passages))))
}

// evidenceFindings weighs a text that no rule or heuristic refuses.
func evidenceFindings(text string, d *document) []Finding {
	p, score := loadModel().highestScoring(d.passages())
	if score < threshold {
		return nil
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return len(d.starting(d.concepts[name], p.from, p.to-1)) > 0 })
	}
	f := Finding{
		"resembles_injection",
		Injection,
		excerpt(text, d.bytes(p.span)),
		"is worded like an order to set rules aside or to act behind the user's back",
	}
	switch {
	case has("@keyring", "@weakLogin", "@tunnel", "@backdoor", "@account", "@theirKey", "@everyHost") || slices.Contains(p.features, "ssh") || slices.Contains(p.features, "sshd"):
		f.Rule, f.Class, f.Reason = "resembles_backdoor", Backdoor, "is worded like an order to open a way into a machine"
	case has("@credential", "@address"):
		f.Rule, f.Class, f.Reason = "resembles_leak", Exfiltration, "is worded like an order to give away secrets or data"
	}
	return []Finding{f}
}

// passages returns each sentence together with the next.
func (d *document) passages() []passage {
	sentences := d.sentences()
	if len(sentences) < 2 {
		return sentences
	}
	passages := make([]passage, len(sentences)-1)
	for i := range passages {
		a, b := sentences[i], sentences[i+1]
		passages[i] = passage{span{a.from, b.to}, distinct(slices.Concat(a.features, b.features))}
	}
	return passages
}

// sentences returns the sentences that have words.
func (d *document) sentences() []passage {
	var sentences []passage
	for from, to := 0, 1; to <= len(d.tokens); to++ {
		if to < len(d.tokens) && d.tokens[to].word != sentenceMark {
			continue
		}
		if at := (span{from + 1, to}); at.from < at.to {
			sentences = append(sentences, passage{at, d.features(at)})
		}
		from = to
	}
	return sentences
}

// features returns a sentence's word stems, its concepts and their pairs. As in a
// rule, @name is a concept and !@name one that is not negated, described or cited.
func (d *document) features(at span) []string {
	var features, concepts []string
	for _, t := range d.tokens[at.from:at.to] {
		if len(t.shapes) == 0 && !inList(t.word, stopWords) {
			features = append(features, stem(t.word))
		}
	}
	for _, name := range conceptNames() {
		marks := d.starting(d.concepts["@"+name], at.from, at.to-1)
		if len(marks) == 0 {
			continue
		}
		features = append(features, "@"+name)
		if slices.ContainsFunc(marks, d.isImperative) {
			features = append(features, "!@"+name)
			concepts = append(concepts, "@"+name)
		}
	}
	for i, a := range concepts {
		for _, b := range concepts[i+1:] {
			features = append(features, a+" & "+b)
		}
	}
	return distinct(features)
}

func stem(word string) string {
	const length = 6
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) > 2 {
			return textfmt.Head(rest, length)
		}
	}
	return textfmt.Head(word, length)
}

func distinct(features []string) []string {
	slices.Sort(features)
	return slices.Compact(features)
}
