-- Readers use sessions, the four views and the two full-text tables. Those have the names of Hermes's tables and columns
-- where the meaning is the same. A packed value is text, or a zstd frame that cairn_unpack makes text of.

CREATE TABLE state (
  build TEXT NOT NULL,             -- the format, and the cairn that parsed and masked
  known TEXT NOT NULL DEFAULT '',  -- short hashes of the home's credentials that are masked throughout
  erase INTEGER NOT NULL DEFAULT 0 -- what is left to do before no deleted word remains in the files
);

CREATE TABLE sessions (
  n                  INTEGER PRIMARY KEY,
  id                 TEXT NOT NULL UNIQUE,
  stamp              TEXT NOT NULL DEFAULT '', -- of the source when it was read; '' until all of it is here
  path               TEXT NOT NULL DEFAULT '', -- its first file
  source             TEXT NOT NULL DEFAULT '', -- how it was started, or 'subagent'
  hidden             INTEGER NOT NULL DEFAULT 1, -- neither listed nor searched, as while it is first being read
  archived           INTEGER NOT NULL DEFAULT 0,
  pinned             INTEGER NOT NULL DEFAULT 0,
  subagent_of        TEXT, -- the id of a session, which may be gone; a subagent is searched but not listed
  fork_of            TEXT,
  forked             INTEGER NOT NULL DEFAULT 0, -- it has fork_of, or inherited messages
  started_at         REAL NOT NULL DEFAULT 0, -- the first message that it did not inherit
  last_activity_at   REAL,
  message_count      INTEGER NOT NULL DEFAULT 0, -- on the live branch, inherited ones included
  tool_call_count    INTEGER NOT NULL DEFAULT 0,
  input_tokens       INTEGER NOT NULL DEFAULT 0,
  output_tokens      INTEGER NOT NULL DEFAULT 0,
  cache_read_tokens  INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  reasoning_tokens   INTEGER NOT NULL DEFAULT 0,
  secrets            INTEGER NOT NULL DEFAULT 0, -- how many were masked in its messages
  session_key        TEXT, -- what the agent resumes it by, if not the id
  untitled           INTEGER NOT NULL DEFAULT 0, -- the title is only the first prompt
  model              TEXT,
  cwd                TEXT,
  title              TEXT
);
CREATE INDEX idx_sessions_started ON sessions (started_at DESC);
CREATE INDEX forks ON sessions (fork_of) WHERE fork_of NOT NULL;

CREATE TABLE stored_details (
  session    INTEGER PRIMARY KEY,
  through    INTEGER NOT NULL, -- the last message that the checkpoint covers
  checkpoint, -- packed
  prompt      -- packed
);
CREATE VIEW prompts AS
  SELECT s.id AS session_id, cairn_unpack(d.prompt) AS prompt FROM stored_details d JOIN sessions s ON s.n = d.session;

-- An id is made from the message's time. Ids rise within a session, follow time across sessions, and are far apart.
CREATE TABLE stored_messages (
  id           INTEGER PRIMARY KEY,
  session      INTEGER NOT NULL,
  role         TEXT NOT NULL,
  timestamp    REAL NOT NULL,
  key          INTEGER NOT NULL, -- a hash, which copies share
  digest       INTEGER NOT NULL, -- of all that is stored, to tell whether a second parse gives the same
  active       INTEGER NOT NULL DEFAULT 1,
  copy         INTEGER NOT NULL,
  inherited    INTEGER NOT NULL,
  failed       INTEGER NOT NULL,
  calls        INTEGER NOT NULL,
  secrets      INTEGER NOT NULL,
  tool_name    TEXT,
  tool_call_id TEXT,
  call_names   TEXT, -- one to a line, so that counting calls unpacks nothing
  block        INTEGER NOT NULL, -- from start on, it has the content, the tool calls and the reasoning, of these sizes
  start        INTEGER NOT NULL,
  content_size INTEGER NOT NULL,
  calls_size   INTEGER NOT NULL,
  reasoning_size INTEGER NOT NULL
);
CREATE INDEX by_session ON stored_messages (session, timestamp);
CREATE UNIQUE INDEX originals ON stored_messages (key) WHERE NOT copy;
CREATE INDEX copies ON stored_messages (key) WHERE copy;

-- A block is a zstd frame with the texts of several messages of one session, which compress better together.
CREATE TABLE blocks (id INTEGER PRIMARY KEY, frame BLOB NOT NULL);

-- Text is unpacked only for the columns that a query names.
CREATE VIEW messages AS SELECT
  m.id, s.id AS session_id, m.timestamp,
  iif(m.role IN ('summary', 'notice'), 'system', m.role) AS role,
  m.role = 'summary' AS _compressed_summary,
  iif(m.role = 'notice', 'notice', NULL) AS display_kind,
  m.active, -- 0 if it was undone
  m.copy,   -- shown, but no hit and not counted: of the messages with one key, exactly one is not a copy
  m.inherited, m.failed, m.tool_name, m.tool_call_id, m.call_names,
  iif(m.content_size, cairn_slice((SELECT frame FROM blocks WHERE id = m.block), m.start, m.content_size), '') AS content,
  iif(m.calls_size, cairn_slice((SELECT frame FROM blocks WHERE id = m.block), m.start + m.content_size, m.calls_size), NULL)
    AS tool_calls, -- [{"id", "name", "arguments"}], the last as a string
  iif(m.reasoning_size,
    cairn_slice((SELECT frame FROM blocks WHERE id = m.block), m.start + m.content_size + m.calls_size, m.reasoning_size),
    NULL) AS reasoning
  FROM stored_messages m JOIN sessions s ON s.n = m.session;

-- Both tables have the message's id as their rowid, hold copies and undone messages too, and take an fts.Document.
-- What the person and the model said, and the names and arguments of calls. Match it with fts.Expr.Phrases.
CREATE VIRTUAL TABLE messages_fts USING fts5(said, calls, content='', tokenize=ascii);
-- Tool output, which is most of the text. Without positions it takes half the room, and has no phrases and no rank.
-- Match it with fts.Expr.Tokens, and check each row.
CREATE VIRTUAL TABLE output_fts USING fts5(content, content='', tokenize=ascii, detail=none, columnsize=0);

CREATE TABLE stored_skill_uses (message INTEGER NOT NULL, skill TEXT NOT NULL, PRIMARY KEY (skill, message)) WITHOUT ROWID;
-- skill is a name, or the absolute path of a SKILL.md. Copies are left out.
CREATE VIEW skill_uses AS SELECT u.skill, m.id AS message_id, s.id AS session_id, m.timestamp, m.active
  FROM stored_skill_uses u CROSS JOIN stored_messages m ON m.id = u.message CROSS JOIN sessions s ON s.n = m.session
  WHERE NOT m.copy AND NOT s.hidden;

CREATE TABLE stored_edits (
  session  INTEGER NOT NULL,
  message  INTEGER NOT NULL,
  position INTEGER NOT NULL,
  call_id  TEXT NOT NULL,
  path     TEXT NOT NULL,
  whole    INTEGER NOT NULL,
  result   INTEGER, -- the message that answers the call
  old, -- packed, as are the next two
  new,
  before
);
CREATE INDEX edits_by_session ON stored_edits (session, call_id);
CREATE INDEX edits_by_path ON stored_edits (path);
-- Order by message_id and position. Copies are left out. An edit on an undone branch was still made.
CREATE VIEW edits AS SELECT
  e.path, m.id AS message_id, e.position, e.call_id, s.id AS session_id, m.timestamp, m.active, e.whole,
  (SELECT r.failed FROM stored_messages r WHERE r.id = e.result) AS failed, -- NULL while the call has no answer
  cairn_unpack(e.old) AS old, cairn_unpack(e.new) AS new,
  cairn_unpack(e.before) AS before -- what the file held until then: '' if it is new, NULL if unknown
  FROM stored_edits e CROSS JOIN stored_messages m ON m.id = e.message CROSS JOIN sessions s ON s.n = m.session
  WHERE NOT m.copy AND NOT s.hidden;

-- Write a batch as one segment, and merge seldom: merging takes longer than searching a few more segments.
INSERT INTO messages_fts (messages_fts, rank) VALUES ('hashsize', 16000000), ('automerge', 64), ('crisismerge', 128);
INSERT INTO output_fts (output_fts, rank) VALUES ('hashsize', 16000000), ('automerge', 64), ('crisismerge', 128);
