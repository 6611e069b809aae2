// Package human reads numbers, ages and dates as people type them. What can be read in two ways is
// refused, never guessed. Every error is [store.BadArguments].
package human

import (
	"math"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/sys/lazy"
)

var (
	decimal = lazy.Regexp(`^[-+]?((\d+|[1-9]\d{0,2}([,_ ]\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	dotted  = lazy.Regexp(`^[-+]?[1-9]\d{0,2}\.\d{3}$`) // a thousand in German, and one in English
)

// Number reads a decimal number. Leading zeros mean nothing, and digits may be grouped, as in 1,500.
func Number(text string) (float64, error) {
	s := strings.TrimSpace(text)
	if dotted().MatchString(s) {
		return 0, store.Errorf(store.BadArguments, "%q is unclear, since the point may mark thousands or a fraction", text).
			Hintf("write %s, or a fraction with fewer digits", strings.Replace(s, ".", "", 1))
	}
	if !decimal().MatchString(s) {
		return 0, store.Errorf(store.BadArguments, "%q is not a number", text).Hintf("write it in digits, such as 30")
	}
	n, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "", " ", "").Replace(s), 64)
	if err != nil {
		return 0, outOfRange(text)
	}
	return n, nil
}

// Int is [Number] for a whole number, which may have a # before it, as ids do when they are printed.
func Int(text string) (int64, error) {
	s := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, nil
	}
	n, err := Number(s)
	switch {
	case !decimal().MatchString(s), n != math.Trunc(n):
		return 0, store.Errorf(store.BadArguments, "%q is not a whole number", text).Hintf("write it in digits, such as 30")
	case math.Abs(n) > 1<<53:
		return 0, outOfRange(text)
	default:
		return int64(n), err
	}
}

func outOfRange(text string) error {
	return store.Errorf(store.BadArguments, "%q is out of range", text).Hintf("give a smaller number")
}
