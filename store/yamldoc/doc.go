// Package yamldoc parses, searches and edits YAML that people write: settings and front matter.
//
// Parsing has limits, so that code which walks the result and follows its aliases does work in proportion to the text. Edits
// splice the text, so that comments, layout and every other value keep their bytes.
package yamldoc
