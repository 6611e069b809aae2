package sessions

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// SQLite lets any column hold any type. The scanners here accept whatever they find, so that one
// odd row cannot fail the query for all the others.

// text scans any value as valid UTF-8, and NULL as "".
type text string

func (t *text) Scan(value any) error {
	var s string
	switch v := value.(type) {
	case nil:
	case string:
		s = v
	case []byte:
		s = string(v)
	default:
		s = fmt.Sprint(v)
	}
	*t = text(strings.ToValidUTF8(s, "\uFFFD"))
	return nil
}

// MarshalJSON writes an empty text as null.
func (t text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return marshal(string(t))
}

// integer scans a number, and anything else as 0.
type integer int

func (n *integer) Scan(value any) error {
	switch v := value.(type) {
	case int64:
		*n = integer(v)
	case float64:
		*n = integer(v)
	default:
		*n = 0
	}
	return nil
}

// flag scans any number but 0 as true.
type flag bool

func (f *flag) Scan(value any) error {
	var n integer
	err := n.Scan(value)
	*f = n != 0
	return err
}

// Time is a moment recorded in the store, in UTC. The zero Time is unknown.
type Time struct{ time.Time }

// MarshalJSON writes t in RFC 3339 and UTC, or null if it is unknown.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return []byte(t.UTC().Format(`"` + time.RFC3339 + `"`)), nil
}

// Scan reads Unix seconds, or a date that another program has written out. Anything else is unknown.
func (t *Time) Scan(value any) error {
	switch v := value.(type) {
	case float64:
		*t = fromSeconds(v)
	case int64:
		*t = fromSeconds(float64(v))
	case string:
		*t = parseTime(v)
	case []byte:
		*t = parseTime(string(v))
	default:
		*t = Time{}
	}
	return nil
}

func fromSeconds(s float64) Time {
	const year10000 = 253402300800 // RFC 3339 ends here
	if s > 0 && s < year10000 {
		return Time{time.UnixMicro(int64(math.Round(s * 1e6))).UTC()}
	}
	return Time{}
}

func parseTime(s string) Time {
	s = strings.TrimSpace(s)
	if n, err := strconv.ParseFloat(s, 64); err == nil {
		return fromSeconds(n)
	}
	s = strings.Replace(s, " ", "T", 1)
	for _, format := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(format, s); err == nil {
			return fromSeconds(seconds(t))
		}
	}
	return Time{}
}

// seconds returns t as the store keeps it. The driver would write a time.Time as text.
func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
