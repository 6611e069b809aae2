package store_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/storetest"
)

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	const meant = "Likes café\n§\nWorks in 北京 🚀\n"
	windows := strings.ReplaceAll(meant, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		saved, err := unicode.UTF16(order, mark).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
	for saved, encoding := range map[string]store.Encoding{
		meant:                                 store.UTF8,
		windows:                               store.UTF8,
		strings.ReplaceAll(meant, "\n", "\r"): store.UTF8,
		"\ufeff" + windows:                    store.UTF8BOM,
		"\ufeff\ufeff" + meant:                store.UTF8BOM,
		utf16(unicode.LittleEndian, unicode.UseBOM): store.UTF16,
		utf16(unicode.BigEndian, unicode.UseBOM):    store.UTF16,
	} {
		if got := store.Decode([]byte(saved)); got.Text != meant || got.Encoding != encoding {
			t.Errorf("%q: got %q as %s, want it as %s", saved, got.Text, got.Encoding, encoding)
		}
	}
}

func TestAStrayByteIsPointedAt(t *testing.T) {
	if got := store.Decode([]byte("\ufeffcaf\xe9 \x93hi\x94")); got.Text != "caf\ufffd \ufffdhi\ufffd" ||
		got.BadByte != "byte 0xE9 at offset 6, line 1" {
		t.Errorf("got %+v", got)
	}
}

func TestAStrayZeroByteDoesNotMakeUTF16(t *testing.T) {
	const saved = "Likes tea\x00 and Go."
	if got := store.Decode([]byte(saved)); got.Text != saved {
		t.Errorf("got %+v", got)
	}
}

func TestAnyBytesDecodeToCleanUTF8(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\xff", "\xfe", "\ufeff", "\x00", "\r", "\n", "a", "é", "\xd8", "\x81"})
	storetest.Property(t, func(t *rapid.T) {
		got := store.Decode([]byte(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))).Text
		if !utf8.ValidString(got) || strings.Contains(got, "\r") || strings.HasPrefix(got, "\ufeff") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestReadFileTellsEmptyFromMissingFromUnfit(t *testing.T) {
	home := storetest.Home(t, map[string]string{"empty": "", "huge": ""})
	if err := os.Truncate(home.Path("huge"), 32<<20+1); err != nil {
		t.Fatal(err)
	}
	if data, err := store.ReadFile(home.Path("empty")); data == nil || len(data) > 0 || err != nil {
		t.Errorf("empty: %#v, %v", data, err)
	}
	if _, err := store.ReadFile(home.Path("absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent: %v", err)
	}
	if _, err := store.ReadFile(home.Dir); !store.Is(err, store.Damaged) {
		t.Errorf("folder: %v", err)
	}
	if _, err := store.ReadFile(home.Path("huge")); !store.Is(err, store.TooLong) {
		t.Errorf("huge: %v", err)
	}
}

func TestAnUpdateNeverSavesAReplacementForABadByte(t *testing.T) {
	const saved = "caf\xe9\r\ncaf\xe8\r\nreal \ufffd\r\ntea\r\n"
	for _, c := range []struct{ old, new, want string }{
		{"tea", "thé", "caf\xe9\ncaf\xe8\nreal \ufffd\nthé\n"},
		{"caf\ufffd", "café", "café\ncafé\nreal \ufffd\ntea\n"},
		{"caf", "Caf", saved}, // refused
	} {
		home := storetest.Home(t, map[string]string{"a.md": saved})
		err := home.Update(t.Context(), "test", nil, func(tx *store.Tx) error {
			return tx.Write("a.md", []byte(strings.ReplaceAll(store.Decode([]byte(saved)).Text, c.old, c.new)))
		})
		if got := storetest.Read(t, home.Path("a.md")); got != c.want || (err != nil) != (c.want == saved) {
			t.Errorf("replacing %q: got %q, %v; want %q", c.old, got, err, c.want)
		}
	}
}
