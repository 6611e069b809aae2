package human_test

import (
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/human"
)

var now = time.Date(2025, 6, 15, 12, 0, 0, 0, time.FixedZone("", 2*3600)) // a Sunday

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, texts := range map[string]string{
		"2025-03-05 00:00": "2025-03-05|2025-3-5|2025/03/05|2025.3.5|20250305|5 Mar 2025|5th of March, 2025|March 5, 2025|05-mar-2025|" +
			"Wed, 5 Mar 2025|5 mar|Mar 5| 2025-03-05\r",
		"2025-03-25 00:00": "25/03/2025|3/25/2025|25.3.2025",
		"2025-03-03 00:00": "03/03/2025",
		"2025-03-01 00:00": "2025-03|March 2025",
		"2024-09-05 00:00": "5 Sept|September 5|Sep. 5th",
		"2024-02-29 00:00": "29 Feb",
		"2025-03-05 21:30": "2025-03-05 21:30|2025-03-05T14:30:00-05:00|2025-03-05t19:30:00.5z|5 Mar 2025 at 9:30 pm|2025-03-05 19:30 UTC",
		"2025-06-15 00:00": "today|Sunday",
		"2025-06-14 00:00": "Yesterday|sat|last saturday",
		"2025-06-14 09:00": "yesterday 9am",
		"2025-06-15 10:30": "90m|90 minutes ago|1h30min|1.5h|10:30",
		"2025-06-12 12:00": "3d|3 days|03D|3 Days Ago",
		"2025-06-08 12:00": "1w|a week ago|last week",
		"2024-12-17 12:00": "6mo|6M|6months|180d",
	} {
		for text := range strings.SplitSeq(texts, "|") {
			if got, err := human.Time(text, now); err != nil || got.In(now.Location()).Format("2006-01-02 15:04") != want {
				t.Errorf("%q is %v (%v), want %s", text, got, err, want)
			}
		}
	}
	if got, err := human.Time("99999999999999y", now); err != nil || got.Year() > 1900 {
		t.Errorf("a vast age is %v (%v), want the distant past", got, err)
	}
}

func TestAnEndTakesInItsWholeDayOrMonth(t *testing.T) {
	for text, want := range map[string]string{
		"yesterday": "06-14 23:59", "5 Mar 2025": "03-05 23:59", "2025-02": "02-28 23:59", "2h": "06-15 10:00",
	} {
		if got, err := human.Until(text, now); err != nil || got.Format("01-02 15:04") != want {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
}

func TestAnUnclearCutoffIsRefusedWithItsCause(t *testing.T) {
	for cause, texts := range map[string]string{
		"minutes or months":       "6m|6 m|1y6m",
		"1 February or 2 January": "01/02/2025|1.2.2025|01-02-2025 09:30",
		"thousands":               "1.000d",
		"not a number":            "1,5d",
		"not a date":              "|3|2025|d|-3d|3x|3d x|2025-13-01|2025-02-30|1/2/25|soon|2025-03-05 25:00",
	} {
		for text := range strings.SplitSeq(texts, "|") {
			if got, err := human.Cutoff(text, now); !store.Is(err, store.BadArguments) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q gives %v (%v), want %q", text, got, err, cause)
			}
		}
	}
}

func TestNumbersAreDecimal(t *testing.T) {
	for text, want := range map[string]int64{"030": 30, "090": 90, "#50": 50, " 1,500 ": 1500, "5.0": 5, "1e3": 1000, "-010": -10} { //nolint:gocritic // the white space is the case
		if got, err := human.Int(text); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0x10", "0b1", "1.5", "1,5", "1.000", "NaN", "inf", "1e999", "99999999999999999999"} {
		if got, err := human.Int(text); !store.Is(err, store.BadArguments) {
			t.Errorf("%q is %d (%v), want a refusal", text, got, err)
		}
	}
	for text, want := range map[string]float64{
		"0365": 365, "0.5": 0.5, "30d": 30, "2 weeks": 14, "6M": 180, "12h": 0.5, "6m": 0, "1.000": 0,
	} {
		if got, err := human.Days(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %v days (%v), want %v", text, got, err, want)
		}
	}
}
