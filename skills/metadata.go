package skills

import "go.yaml.in/yaml/v3"

// Metadata is what front matter says for other programs, and has no effect on loading.
type Metadata struct {
	Related       []string // the names of skills that go with this one; never nil
	Compatibility string
	Fields        map[string]any // all of its metadata field, as plain JSON values; nil if it has none
}

// Metadata reads them from the front matter. Aliases can make a short text stand for an endless
// one, so what lies past 10,000 values or 32 levels is nil.
func (d Document) Metadata() Metadata {
	fields, room := parse(d.Content).fields, 10_000
	m := Metadata{Related: append([]string{}, fields.hermes("related_skills").list()...), Compatibility: fields.at("compatibility").text()}
	m.Fields, _ = fields.at("metadata").plain(32, &room).(map[string]any)
	return m
}

// plain returns v as a JSON value of at most depth levels, taking one from room for each value in it.
func (v value) plain(depth int, room *int) any {
	if *room--; v.node == nil || depth == 0 || *room < 0 {
		return nil
	}
	switch {
	case v.is(yaml.MappingNode):
		fields := map[string]any{}
		for i := 0; i+1 < len(v.node.Content) && *room > 0; i += 2 {
			fields[v.node.Content[i].Value] = resolved(v.node.Content[i+1]).plain(depth-1, room)
		}
		return fields
	case v.is(yaml.SequenceNode):
		items := []any{}
		for i := 0; i < len(v.node.Content) && *room > 0; i++ {
			items = append(items, resolved(v.node.Content[i]).plain(depth-1, room))
		}
		return items
	}
	var scalar any
	if tag := v.node.ShortTag(); (tag == "!!bool" || tag == "!!int") && v.node.Decode(&scalar) == nil {
		return scalar
	}
	return v.node.Value
}
