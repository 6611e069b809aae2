package store_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/store/yamldoc"
)

func FuzzAnyBytesDecodeToCleanText(f *testing.F) {
	for _, seed := range []string{"", "a\r\nb\r", "\ufeff\ufeffé", "caf\xe9 é", "\xff\xfea\x00\x00\xd8", "\x00a\x00b", "\xfe\xff\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := store.Decode(data)
		if !utf8.ValidString(got.Text) || strings.Contains(got.Text, "\r") || strings.HasPrefix(got.Text, "\ufeff") {
			t.Fatalf("got %q", got.Text)
		}
		if (got.Encoding == store.InvalidUTF8) != (got.BadByte != "") {
			t.Fatalf("got %+v", got)
		}
		saved, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(got.Text, "\n", "\r\n"))
		if again := store.Decode([]byte(saved)).Text; err != nil || again != got.Text {
			t.Fatalf("%q saved as UTF-16 reads as %q, %v", got.Text, again, err)
		}
	})
}

func FuzzASplicedListHoldsJustItsNames(f *testing.F) {
	for _, layout := range listLayouts {
		f.Add(layout, "a,no,x: #y")
	}
	path := []string{"skills", "disabled"}
	f.Fuzz(func(t *testing.T, src, list string) {
		names := slices.Compact(slices.Sorted(strings.SplitSeq(list, ",")))
		text, err := yamldoc.SetList(src, path, names)
		if err != nil {
			return
		}
		got, err := yamldoc.List(text, path)
		if slices.Sort(got); err != nil || !slices.Equal(slices.Compact(got), names) {
			t.Fatalf("%q holds %q, %v", text, got, err)
		}
		if again, err := yamldoc.SetList(text, path, names); err != nil || again != text {
			t.Fatalf("setting it again turned %q into %q, %v", text, again, err)
		}
	})
}

func FuzzASecretReadsBackOrTheFileIsLeftAlone(f *testing.F) {
	for _, seed := range []string{"", "KEY=old # c\r\n", "export KEY='a\nb'\n", "A=\"open\n", "\ufeffKEY = \"a\\\"\"", "A=${KEY:-b}\nA=${A}${A}"} {
		f.Add(seed, `a "b" #c\`)
	}
	home := storetest.Home(f, nil)
	f.Fuzz(func(t *testing.T, file, value string) {
		file = "OTHER=kept\n" + file
		storetest.Write(t, home.Path(".env"), file)
		other := home.Env().Get("OTHER")
		err := home.SetEnv(t.Context(), "KEY", value)
		switch after := storetest.Read(t, home.Path(".env")); {
		case err != nil && (after != file || !store.Is(err, store.BadArguments) && !store.Is(err, store.Damaged)):
			t.Fatalf("%v, and the file is %q", err, after)
		case err == nil && (home.Env().Get("KEY") != value || other == "kept" && home.Env().Get("OTHER") != other):
			t.Fatalf("the file became %q", after)
		}
	})
}
