package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/search/internal/wordvec"
)

// A synset is one meaning, with the words that express it.
type synset struct {
	lemmas  []string // lower case, with _ between the words of a phrase
	gloss   string
	related []string // the keys of synsets close in meaning
}

// wordNet is the database. A synset's key is its part of speech and its offset, as in "n00001740".
type wordNet struct {
	synsets []*synset
	byKey   map[string]*synset
	senses  [][]string // for each lemma and part of speech: the lemma, then its keys, commonest first
}

// closePointers lead to the broader term, derived forms, similar adjectives, the root of an
// adjective or adverb, the topic, the attribute, the verb group and "see also".
var closePointers = []string{"@", "+", "&", `\`, ";c", "=", "$", "^"}

func readWordNet(dir string) (*wordNet, error) {
	net := &wordNet{byKey: make(map[string]*synset)}
	for _, part := range []string{"noun", "verb", "adj", "adv"} {
		if err := readRecords(filepath.Join(dir, "data."+part), net.addSynset); err != nil {
			return nil, err
		}
		if err := readRecords(filepath.Join(dir, "index."+part), net.addSenses); err != nil {
			return nil, err
		}
	}
	return net, nil
}

// readRecords passes add each line of a file but those of the licence, which are indented.
func readRecords(path string, add func(line string) bool) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, " ") && !add(line) {
			return fmt.Errorf("%s: %.40q is not a WordNet record", path, line)
		}
	}
	return nil
}

// addSynset reads "offset file type count (lemma id)… count (symbol offset type words)… | gloss".
func (net *wordNet) addSynset(line string) bool {
	head, gloss, _ := strings.Cut(line, "|")
	fields := strings.Fields(head)
	if len(fields) < 4 {
		return false
	}
	count, err := strconv.ParseUint(fields[3], 16, 8)
	end := 4 + 2*int(count)
	if err != nil || end >= len(fields) {
		return false
	}
	set := &synset{gloss: gloss}
	for pair := range slices.Chunk(fields[4:end], 2) {
		lemma, _, _ := strings.Cut(pair[0], "(") // an adjective may carry a mark such as (p)
		set.lemmas = append(set.lemmas, strings.ToLower(lemma))
	}
	for pointer := range slices.Chunk(fields[end+1:], 4) {
		if len(pointer) == 4 && slices.Contains(closePointers, pointer[0]) {
			set.related = append(set.related, key(pointer[2], pointer[1]))
		}
	}
	net.synsets = append(net.synsets, set)
	net.byKey[key(fields[2], fields[0])] = set
	return true
}

// addSenses reads "lemma type count … offset…".
func (net *wordNet) addSenses(line string) bool {
	fields := strings.Fields(line)
	if len(fields) < 3 {
		return false
	}
	count, err := strconv.Atoi(fields[2])
	if err != nil || count < 1 || count > len(fields) {
		return false
	}
	senses := []string{fields[0]}
	for _, offset := range fields[len(fields)-count:] {
		senses = append(senses, key(fields[1], offset))
	}
	net.senses = append(net.senses, senses)
	return true
}

func key(part, offset string) string {
	if part == "s" { // satellites are filed with the other adjectives
		part = "a"
	}
	return part + offset
}

// weights gives the stems that describe a synset: 2 for its own lemmas, and 1 for its gloss and
// the lemmas of its relatives.
func (net *wordNet) weights(set *synset) map[string]float32 {
	weights := make(map[string]float32)
	add := func(weight float32, texts ...string) {
		for word := range wordvec.Words(strings.Join(texts, " ")) {
			weights[wordvec.Stem(word)] = weight
		}
	}
	add(1, set.gloss)
	for _, key := range set.related {
		if relative := net.byKey[key]; relative != nil {
			add(1, relative.lemmas...)
		}
	}
	add(2, set.lemmas...)
	return weights
}
