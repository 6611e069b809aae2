package db

// InList is the SQL test for membership in the JSON list that is bound as ?1.
const InList = " IN (SELECT value FROM json_each(?1))"

// ConfigValue is SQL for a key in the model_config of session s, or NULL if that is not JSON.
func ConfigValue(key string) string {
	return "iif(json_valid({s.model_config}), json_extract({s.model_config}, '$." + key + "'), NULL)"
}

// RecordedKey is the key in model_config that marks a session as recorded by cairn. Every schema has that column, and
// exports keep it.
const RecordedKey = "_cairn"

// LastMessageSQL is the time of the latest message of session s. Text sorts after every number, so
// without the comparison one time written as text would always be the latest.
const LastMessageSQL = `(SELECT max(m.timestamp) FROM messages m WHERE m.session_id = s.id AND m.timestamp < '')`

// ActivitySQL is when session s was last used. For most sessions it reads only indexes. As in [LastMessageSQL], a time
// stored as text must not sort after every number.
const ActivitySQL = `max(
	coalesce(` + LastMessageSQL + `, iif(s.started_at < '', s.started_at, unixepoch(s.started_at)), 0),
	iif({s.last_activity_at} < '', {s.last_activity_at}, 0))`

// SourceSQL is where session s was held. The gateway stores "local" for the terminal, desktop and editor chats that it
// owns, and keeps the real source in created_source.
const SourceSQL = `iif(s.source = 'local' AND {s.created_source} NOT IN ('', 'unknown'), {s.created_source}, s.source)`

// FromSourceSQL is SQL for whether session s is from the source that a parameter names, which may also be "local".
func FromSourceSQL(parameter string) string { return parameter + " IN (s.source, " + SourceSQL + ")" }
