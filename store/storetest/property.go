package storetest

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seedOnce = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		return seed.Set("1")
	}
	return nil
})

// Property checks a property with the same inputs on every run. Pass -rapid.seed to try others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	must(t, seedOnce())
	rapid.Check(t, property)
}
