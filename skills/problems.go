package skills

import "cairn/store"

// The codes of a skill's warnings.
const (
	WrongFileName        store.ProblemCode = "wrong_file_name"
	ByteOrderMark        store.ProblemCode = "byte_order_mark"
	NotUTF8              store.ProblemCode = "not_utf8"
	NoFrontMatter        store.ProblemCode = "no_front_matter"
	MisplacedFrontMatter store.ProblemCode = "misplaced_front_matter"
	InvalidYAML          store.ProblemCode = "invalid_yaml"
	NoDescription        store.ProblemCode = "no_description"
	LongDescription      store.ProblemCode = "long_description"
	EmptyBody            store.ProblemCode = "empty_body"
	MisreadField         store.ProblemCode = "misread_field"
	DuplicateName        store.ProblemCode = "duplicate_name"
)

// The codes of a catalog's warnings.
const (
	BadSetting     store.ProblemCode = "bad_setting"
	MissingFolder  store.ProblemCode = "missing_folder" // one of skills.external_dirs
	UnreadableJobs store.ProblemCode = "unreadable_jobs"
	Unreadable     store.ProblemCode = "unreadable" // a folder, or a record of uses or origins
)
