package jsondoc_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/jsondoc"
)

var edits = []struct{ name, before, after string }{
	{"an empty object", "{}\n", "{\n  \"s\": {\n    \"k\": false\n  }\n}\n"},
	{"tabs, CRLF and a mark", "\ufeff{\r\n\t\"a\": 1\r\n}", "\ufeff{\r\n\t\"a\": 1,\r\n\t\"s\": {\r\n\t\t\"k\": false\r\n\t}\r\n}"},
	{"one line", `{"a":1e3,"s":{"j":"<é>"}}`, `{"a":1e3,"s":{"j":"<é>", "k": false}}`},
	{"a comment last", "{s: {\n  j: 'x' // why\n}}", "{s: {\n  j: 'x', // why\n  \"k\": false\n}}"},
	{"a trailing comma", "{s: {\n  j: 0x1F,\n}}", "{s: {\n  j: 0x1F,\n  \"k\": false,\n}}"},
	{"a repeated key", `{"s":{"k":1},"s":{"j":2}}`, `{"s":{"k":1},"s":{"j":2, "k": false}}`},
}

func TestSetAddsOnlyItsMemberAndDeleteTakesItBack(t *testing.T) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			if got, err := jsondoc.Set(e.before, false, "s", "k"); err != nil || got != e.after {
				t.Errorf("Set = %q, %v; want %q", got, err, e.after)
			}
			if got, err := jsondoc.Delete(e.after, "s", "k"); err != nil || got != e.before {
				t.Errorf("Delete = %q, %v; want %q", got, err, e.before)
			}
		})
	}
}

func TestDeleteLeavesNoEarlierCopyOfTheKey(t *testing.T) {
	if got, err := jsondoc.Delete(`{"k": 1, /* c */ "j": 2, "k": 3}`, "k"); err != nil || got != `{ /* c */ "j": 2}` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorNamesTheLineAndQuotesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": hunter2\n}":       "line 2: a value is missing, or lacks a quote",
		"{\n\"a\": 1\n\"b\": 2}":     "line 3: a comma or a } is missing",
		"{\n\"a\": [1\n\n":           "line 2: the text ends before its brackets are closed",
		"[]":                         "line 1: the settings must begin with {",
		"{\n\"a\": 1,\n}":            "line 3: plain JSON allows no comma before a closing bracket",
		"{\n// hunter2\n\"a\": 1\n}": "line 2: plain JSON allows no comments",
	} {
		if err := jsondoc.CheckStrict(text); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestParseDecodesJSON5Strings(t *testing.T) {
	got, err := jsondoc.Parse(`{a: 'it\'s \x41\u00e9\ud83d\ude80\` + "\n" + `\n\/'}`)
	if want := "it's Aé🚀\n/"; err != nil || got["a"] != want {
		t.Errorf("got %q, %v; want %q", got["a"], err, want)
	}
}

func TestAnEditOfAnyLayoutKeepsEveryOtherByte(t *testing.T) {
	space := rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " // c\n", "/* } */", "\n\n    "})
	var object func(t *rapid.T, depth int) string
	object = func(t *rapid.T, depth int) string {
		var members []string
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"s", `"s"`, "'j'", `"a b"`}), 0, 3).Draw(t, "keys") {
			value := rapid.SampledFrom([]string{"1.50", `"//"`, "[1, {},]", "'\"}'"}).Draw(t, "value")
			if strings.Contains(key, "s") {
				if value = "{}"; depth < 2 {
					value = object(t, depth+1)
				}
			}
			members = append(members, space.Draw(t, "")+key+space.Draw(t, "")+":"+space.Draw(t, "")+value+space.Draw(t, ""))
		}
		if len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
			members = append(members, "")
		}
		return "{" + strings.Join(members, ",") + space.Draw(t, "") + "}"
	}
	rapid.Check(t, func(t *rapid.T) {
		before := space.Draw(t, "") + object(t, 0) + space.Draw(t, "")
		after, err := jsondoc.Set(before, "off", "s", "k")
		if err != nil || !isSubsequence(before, after) {
			t.Fatalf("Set(%q) = %q, %v", before, after, err)
		}
		back, err := jsondoc.Delete(after, "s", "k")
		if err != nil || !isSubsequence(back, after) || strings.Contains(back, "off") {
			t.Fatalf("Delete(%q) = %q, %v", after, back, err)
		}
	})
}

func isSubsequence(part, whole string) bool {
	for i := range len(whole) {
		if part != "" && part[0] == whole[i] {
			part = part[1:]
		}
	}
	return part == ""
}

func FuzzSet(f *testing.F) {
	for _, e := range edits {
		f.Add(e.before, "k")
	}
	f.Fuzz(func(t *testing.T, text, key string) {
		text, key = strings.ToValidUTF8(text, ""), strings.ToValidUTF8(key, "")
		before, err := jsondoc.Parse(text)
		inner, isObject := before["s"].(map[string]any)
		if err != nil || before["s"] != nil && !isObject {
			return
		}
		after, err := jsondoc.Set(text, "off", "s", key)
		if _, replaces := inner[key]; err != nil || isObject && !replaces && !isSubsequence(text, after) {
			t.Fatalf("Set(%q) = %q, %v", text, after, err)
		}
		got, err := jsondoc.Parse(after)
		if err != nil || got["s"].(map[string]any)[key] != "off" {
			t.Fatalf("Set(%q) = %q, %v", text, after, err)
		}
		if json.Valid([]byte(text)) {
			var want map[string]any
			decoder := json.NewDecoder(strings.NewReader(after))
			if decoder.UseNumber(); decoder.Decode(&want) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q is not read as plain JSON is", after)
			}
		}
		if _, err := jsondoc.Delete(after, "s", key); err != nil {
			t.Fatalf("Delete(%q): %v", after, err)
		}
	})
}
