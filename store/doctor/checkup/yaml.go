package checkup

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/yamldoc"
)

// ReadYAML reports the syntax errors and repeated keys of a YAML file, and returns its top mapping, or nil.
func (r *Report) ReadYAML(name, file string) *yaml.Node {
	text, err := store.ReadText(r.Home.Path(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		r.Unreadable(name, file, err)
		return nil
	case len(text.Text) > yamldoc.MaxBytes:
		r.Warn(name, "%s is over %d MiB, and was not checked", file, yamldoc.MaxBytes>>20).
			Hintf("look in an editor for what has made it so large")
		return nil
	}
	root, err := yamldoc.ParseSingle(text.Text)
	_, pastLimit := errors.AsType[yamldoc.LimitError](err)
	switch {
	case pastLimit:
		r.Fail(name, "cairn ignores %s, as %v", file, err).Hintf("simplify it in an editor")
	case err != nil:
		var line int
		if _, err := fmt.Sscanf(err.Error(), "yaml: line %d:", &line); err == nil {
			file += fmt.Sprintf(", near line %d,", line)
		}
		r.Fail(name, "%s has a YAML syntax error, so all of it is ignored", file).
			Hintf("correct it: indent with spaces, and quote a value that holds a colon or brackets")
	case root == nil || root.ShortTag() == "!!null":
	case root.Kind != yaml.MappingNode:
		r.Fail(name, "%s does not hold keys and values, so all of it is ignored", file).Hintf("write each setting as key: value")
	default:
		r.checkRepeats(name, file, root)
		return root
	}
	return nil
}

func (r *Report) checkRepeats(name, file string, node *yaml.Node) {
	first := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			if line, ok := first[child.Value]; ok {
				r.Warn(name, "%s line %d repeats %s of line %d, and only the last counts", file, child.Line, keyName(child.Value), line).
					Hintf("merge the two into one")
			}
			first[child.Value] = child.Line
		}
		r.checkRepeats(name, file, child)
	}
}

// keyName describes a key. It names only known keys, since any other may be private text.
func keyName(key string) string {
	if slices.ContainsFunc(store.ConfigKeys, func(k store.ConfigKey) bool { return k.Name() == key }) {
		return "the key " + key
	}
	return "the key"
}
