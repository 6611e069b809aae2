package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/files"
	"cairn/store/sys/lazy"
)

var (
	variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// steering matches the variables that decide which programs run, what they load, where their
	// traffic goes, or whether the agent asks first. Case is ignored, as Windows ignores it.
	unsafeVariables = lazy.Regexp(`(?i)^(` + strings.Join([]string{
		`PATH|PATHEXT|COMSPEC|HOME|XDG_CONFIG_HOME|SHELL|BROWSER|EDITOR|VISUAL|(MAN)?PAGER|LESS(OPEN|CLOSE)`,
		`ENV|BASH_ENV|ZDOTDIR|IFS|PS4|PROMPT_COMMAND|SHELLOPTS|(SSH|SUDO)_ASKPASS`,
		`LD_(PRELOAD|LIBRARY_PATH|AUDIT|DEBUG\w*|PROFILE\w*|ORIGIN_PATH)|DYLD_\w+|GCONV_PATH`,
		`PYTHON(PATH|HOME|STARTUP|USERBASE|EXECUTABLE|NOUSERSITE|WARNINGS|BREAKPOINT)`,
		`NODE_(OPTIONS|PATH)|PERL5?(LIB|OPT)|RUBY(LIB|OPT)|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS`,
		`GIT_(SSH|SSH_COMMAND|EXEC_PATH|SHELL|ASKPASS|EDITOR|PAGER|EXTERNAL_DIFF|PROXY_COMMAND|CONFIG\w*)`,
		`(HTTPS?|ALL)_PROXY|HERMES_(HOME|PROFILE|CONFIG|ENV|YOLO_MODE)`,
	}, "|") + `)$`)
)

// CheckEnvName returns an error unless [Home.SetEnv] accepts name: BadArguments for an invalid name, and Blocked for a variable
// that controls which programs run, such as PATH.
func CheckEnvName(name string) error {
	switch {
	case !variableName().MatchString(name):
		return Errorf(BadArguments, "%q is not the name of a variable", name).Hintf("use letters, digits and underscores")
	case unsafeVariables().MatchString(name):
		return Errorf(Blocked, "%s steers how programs run, so cairn does not set it", name).
			Hintf("read the skill before you trust it; if it is needed, edit .env yourself")
	}
	return nil
}

// KeepsEnv returns an [Unsupported] error if the agent would not read what [Home.SetEnv] stores.
func (h Home) KeepsEnv() error {
	return h.Supports("file of variables that cairn can write", "export the variable in the shell that starts the agent")
}

// SetEnv stores a secret in the home's .env, changing one assignment and leaving the file with mode
// 0600. Unlike [Home.Update] it keeps no record, and its errors never hold the value. They are those
// of [CheckEnvName], ReadOnly, Busy, Damaged for a file that it cannot safely change, and BadArguments for
// a value that would not read back.
func (h Home) SetEnv(ctx context.Context, name, value string) error {
	if err := cmp.Or(h.KeepsEnv(), h.Writable()); err != nil {
		return err
	}
	if err := CheckEnvName(name); err != nil {
		return err
	}
	if value == "" || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) || envReference().MatchString(value) {
		return Errorf(BadArguments, "the value for %s is empty, or holds a control character or ${…}, which .env cannot keep", name).
			Hintf("enter it again as one line, or export it in the agent's environment")
	}
	var held locks
	defer held.release()
	if err := held.take(ctx, h.Own("env.lock")); err != nil {
		return err
	}
	path := h.EnvPath()
	before, err := ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	after := []byte(assign(string(before), name, value))
	if HasUTF16Mark(before) || slices.Contains(before, 0) || parseEnv(Decode(after).Text).file[name] != value {
		return Errorf(Damaged, "%s would not read back from %s, so nothing was changed", name, path).
			Hintf("save that file as UTF-8, and close any quote that is left open in it")
	}
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return files.Write(path, after)
}

// assign replaces the last assignment to name, which is the one that counts, or adds one.
func assign(text, name, value string) string {
	if rest, ok := strings.CutPrefix(text, "\ufeff"); ok {
		return "\ufeff" + assign(rest, name, value)
	}
	if strings.ContainsAny(value, `#"'`) || strings.ContainsFunc(value, unicode.IsSpace) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	var last []int
	for _, m := range assignment().FindAllStringSubmatchIndex(text, -1) {
		if text[m[2]:m[3]] == name {
			last = m
		}
	}
	if last != nil {
		end := last[1]
		if last[8] >= 0 { // a bare value, whose match runs over a carriage return
			end = last[8]
		}
		end += strings.IndexAny(text[end:]+"\n", "\r\n")
		return text[:last[3]] + "=" + value + text[end:]
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + name + "=" + value + newline
}
