package guard

import (
	"slices"
	"strings"
)

// Most words can start no secret and label none. This file tells so from a few bytes of each, without the rules.

// leadWords are the words, beside the labels, that [labelledSecret] and [shapedSecret] know by name.
var leadWords = strings.Fields("mysql mysqldump mariadb sshpass redis-cli curl docker podman login creds use enter type identified " +
	"phrase mnemonic --BEGIN")

// A tripleSet is a set of three bytes in a row, whatever their case. It may also claim some that were not added.
type tripleSet [1 << 15 / 8]byte

func tripleOf(a, b, c byte) int { return int(a&31)<<10 | int(b&31)<<5 | int(c&31) }

func (s *tripleSet) add(a, b, c byte) { n := tripleOf(a, b, c); s[n/8] |= 1 << (n % 8) }

func (s *tripleSet) has(a, b, c byte) bool { n := tripleOf(a, b, c); return s[n/8]&(1<<(n%8)) != 0 }

// labelEnds has the end of every label and lead word, and foreignStarts the start of each foreign label that begins in ASCII.
var labelEnds, foreignStarts = func() (ends, starts tripleSet) {
	for _, label := range slices.Concat(passwordLabels, tokenLabels, leadWords) {
		n := len(label)
		for before := range byte(32) {
			if n < 3 || before == label[n-3]&31 {
				ends.add(before, label[n-2], label[n-1])
			}
		}
	}
	for _, label := range slices.Concat(foreignPasswords, foreignTokens) {
		if upper := strings.ToUpper(label); isLetter(label[0]) {
			starts.add(label[0], label[1], label[2])
			starts.add(upper[0], upper[1], upper[2])
		}
	}
	return ends, starts
}()

var keyStarts = func() (starts tripleSet) {
	for _, prefix := range keyPrefixes {
		starts.add(prefix[0], prefix[1], prefix[2])
	}
	return starts
}()

var wordBytes = func() (set [256]bool) {
	for c := range set {
		set[c] = isWordByte(byte(c))
	}
	return set
}()

// endOfWord returns the end of the run of word bytes at i.
func endOfWord(text string, i int) int {
	for i < len(text) && wordBytes[text[i]] {
		i++
	}
	return i
}

// mayLeadToSecret is false only for a word at which neither [shapedSecret] nor [labelledSecret] finds anything.
func mayLeadToSecret(text string, word span) bool {
	const shortestKey, longestDottedPrefix, shortestToken = 13, 4, 10
	n := word.to - word.from
	if n >= shortestKey || word.to < 3 || word.to+2 > len(text) {
		return true
	}
	switch text[word.to] {
	case ':', '=', '"', '\'':
		return true
	case '.':
		if n <= longestDottedPrefix || n >= shortestToken {
			return true
		}
	case ' ':
		if c := text[word.to+1]; c == ':' || c == '=' || c == '"' || c == '\'' || c == ' ' {
			return true
		}
	}
	return labelEnds.has(text[word.to-3], text[word.to-2], text[word.to-1]) ||
		foreignStarts.has(text[word.from], text[word.from+1], text[word.from+2])
}

// A headSet holds the first four bytes of the configured values, so that one pass over a text can rule them all out.
type headSet struct {
	bits  [1 << 16 / 8]byte // of their hashes
	heads map[uint32]bool
}

func hashHead(head uint32) uint32 { return head * 0x9E3779B1 >> 16 }

// newHeadSet returns nil if a value is too short to have a head.
func newHeadSet(values []string) *headSet {
	s := &headSet{heads: map[uint32]bool{}}
	for _, v := range values {
		if len(v) < 4 {
			return nil
		}
		head := uint32(v[0])<<24 | uint32(v[1])<<16 | uint32(v[2])<<8 | uint32(v[3])
		s.heads[head] = true
		s.bits[hashHead(head)/8] |= 1 << (hashHead(head) % 8)
	}
	return s
}

// mayOccurIn is false only if text has none of the values.
func (s *headSet) mayOccurIn(text string) bool {
	if s == nil {
		return true
	}
	var head uint32
	for i := range len(text) {
		head = head<<8 | uint32(text[i])
		if h := hashHead(head); s.bits[h/8]&(1<<(h%8)) != 0 && s.heads[head] {
			return true
		}
	}
	return false
}
