package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// checkPrefilter fails if the rules find a secret at a word that the prefilter passes over.
func checkPrefilter(fail func(string, ...any), text string) (skipped int) {
	for i := 0; i < len(text); i++ {
		word := span{i, endOfWord(text, i)}
		if i = word.to; word.from == word.to || mayLeadToSecret(text, word) {
			continue
		}
		if skipped++; shapedSecret(text, word).rule != "" || labelledSecret(text, word).rule != "" {
			fail("the prefilter passes over a secret at %q", ahead(text, word.from, 80))
		}
	}
	return skipped
}

func TestThePrefilterPassesOverNoSecretInTheCorpus(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	tests, _ := filepath.Glob("*_test.go")
	skipped := 0
	for _, path := range append(paths, tests...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		skipped += checkPrefilter(t.Errorf, string(text))
	}
	if skipped < 10_000 {
		t.Errorf("it passed over only %d words", skipped)
	}
}

func TestThePrefilterPassesOverNoLabelOrPrefix(t *testing.T) {
	words := slices.Concat(passwordLabels, tokenLabels, leadWords, foreignPasswords, foreignTokens, keyPrefixes,
		[]string{"API_KEY_2", "app.api.key_2", "https", "12345678", "eyJhbGciOi", "credentials", "signature"})
	const random = "Zq8Xw3Kp9Lm2Vb7Nc4Rt6Yh1Jd5Fg0Sa"
	for _, before := range []string{"", "the ", "a db_", "a my", "a --", "a ?"} {
		for _, link := range []string{"", " ", "=", ": ", " = ", "  :", `": "`, " is ", " -p", " -u a:", "://a:", ":", "."} {
			for _, word := range words {
				checkPrefilter(t.Fatalf, before+word+link+random+"@db.example.com as the password")
				checkPrefilter(t.Fatalf, before+strings.ToUpper(word)+link+random)
			}
		}
	}
}

func TestEveryLabelIsStillOne(t *testing.T) {
	for _, labels := range [][]string{passwordLabels, tokenLabels} {
		for _, label := range labels {
			if !hasLabel(label, labels) || !hasLabel("DB_"+strings.ToUpper(label), labels) {
				t.Errorf("%s is not recognised", label)
			}
		}
	}
}
