package output

import "testing"

func TestTheProgressLineIsOneSafeLine(t *testing.T) {
	const want = "Exporting ██████████░░░░░░░░░░ 50% a b"
	if got := progressLine("Exporting", 1, 2, "a\x1b[2J\nb", 60); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
