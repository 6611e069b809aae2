package sero

import (
	"strings"

	"cairn/store/sys/lazy"
)

// NearDuplicate is the [Similarity] from which Sero warns that a new entry resembles an old one.
const NearDuplicate = 0.8

var (
	incidental = lazy.Regexp(`(?s)<!--.*?-->|\b\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?z?)?\b`)
	token      = lazy.Regexp(`[a-z0-9]{2,}`)
)

// Normalize returns text without case, comments, ISO dates and extra spaces. Two entries are
// duplicates if they are equal in this form.
func Normalize(text string) string {
	return OneLine(incidental().ReplaceAllString(strings.ToLower(text), " "))
}

// Similarity returns the share of their words, from 0 to 1, that two texts have in common.
func Similarity(a, b string) float64 {
	const inA, inB = 1, 2
	words := map[string]int{}
	for _, word := range token().FindAllString(Normalize(a), -1) {
		words[word] |= inA
	}
	for _, word := range token().FindAllString(Normalize(b), -1) {
		words[word] |= inB
	}
	shared := 0
	for _, where := range words {
		if where == inA|inB {
			shared++
		}
	}
	return float64(shared) / float64(max(len(words), 1))
}
