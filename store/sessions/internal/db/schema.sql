-- A new store has Hermes's schema 21, with inline full-text indexes. The number matters: from a lower
-- one Hermes would hide some sessions as it migrates, and from a higher one it would skip migrations.
-- Hermes adds its other tables itself, and rebuilds the indexes if a trigger lacks its expected name.

CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version SELECT 21 WHERE NOT EXISTS (SELECT 1 FROM schema_version);

CREATE TABLE IF NOT EXISTS sessions (
  id                 TEXT PRIMARY KEY,
  source             TEXT NOT NULL,
  user_id            TEXT,
  session_key        TEXT,
  chat_id            TEXT,
  chat_type          TEXT,
  thread_id          TEXT,
  display_name       TEXT,
  origin_json        TEXT,
  expiry_finalized   INTEGER DEFAULT 0,
  model              TEXT,
  model_config       TEXT,
  system_prompt      TEXT,
  parent_session_id  TEXT REFERENCES sessions (id),
  started_at         REAL NOT NULL,
  ended_at           REAL,
  end_reason         TEXT,
  message_count      INTEGER DEFAULT 0,
  tool_call_count    INTEGER DEFAULT 0,
  input_tokens       INTEGER DEFAULT 0,
  output_tokens      INTEGER DEFAULT 0,
  cache_read_tokens  INTEGER DEFAULT 0,
  cache_write_tokens INTEGER DEFAULT 0,
  reasoning_tokens   INTEGER DEFAULT 0,
  cwd                TEXT,
  git_branch         TEXT,
  git_repo_root      TEXT,
  billing_provider   TEXT,
  billing_base_url   TEXT,
  billing_mode       TEXT,
  estimated_cost_usd REAL,
  actual_cost_usd    REAL,
  cost_status        TEXT,
  cost_source        TEXT,
  pricing_version    TEXT,
  title              TEXT,
  api_call_count     INTEGER DEFAULT 0,
  handoff_state      TEXT,
  handoff_platform   TEXT,
  handoff_error      TEXT,
  compression_failure_cooldown_until REAL,
  compression_failure_error TEXT,
  compression_fallback_streak INTEGER NOT NULL DEFAULT 0,
  rewind_count       INTEGER NOT NULL DEFAULT 0,
  archived           INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS messages (
  id                    INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id            TEXT NOT NULL REFERENCES sessions (id),
  role                  TEXT NOT NULL,
  content               TEXT,
  tool_call_id          TEXT,
  tool_calls            TEXT,
  tool_name             TEXT,
  effect_disposition    TEXT,
  timestamp             REAL NOT NULL,
  token_count           INTEGER,
  finish_reason         TEXT,
  reasoning             TEXT,
  reasoning_content     TEXT,
  reasoning_details     TEXT,
  codex_reasoning_items TEXT,
  codex_message_items   TEXT,
  platform_message_id   TEXT,
  observed              INTEGER DEFAULT 0,
  active                INTEGER NOT NULL DEFAULT 1,
  compacted             INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS state_meta (key TEXT PRIMARY KEY, value TEXT);

CREATE UNIQUE INDEX IF NOT EXISTS idx_sessions_title_unique ON sessions (title) WHERE title IS NOT NULL;
CREATE INDEX IF NOT EXISTS idx_sessions_source ON sessions (source);
CREATE INDEX IF NOT EXISTS idx_sessions_parent ON sessions (parent_session_id);
CREATE INDEX IF NOT EXISTS idx_sessions_started ON sessions (started_at DESC);
CREATE INDEX IF NOT EXISTS idx_messages_session ON messages (session_id, timestamp);
CREATE INDEX IF NOT EXISTS idx_messages_session_active ON messages (session_id, active, timestamp);

CREATE VIRTUAL TABLE IF NOT EXISTS messages_fts USING fts5(content);
CREATE TRIGGER IF NOT EXISTS messages_fts_insert AFTER INSERT ON messages BEGIN
  INSERT INTO messages_fts (rowid, content) VALUES (new.id,
    coalesce(new.content, '') || ' ' || coalesce(new.tool_name, '') || ' ' || coalesce(new.tool_calls, ''));
END;
CREATE TRIGGER IF NOT EXISTS messages_fts_delete AFTER DELETE ON messages BEGIN
  DELETE FROM messages_fts WHERE rowid = old.id;
END;
CREATE TRIGGER IF NOT EXISTS messages_fts_update AFTER UPDATE ON messages BEGIN
  DELETE FROM messages_fts WHERE rowid = old.id;
  INSERT INTO messages_fts (rowid, content) VALUES (new.id,
    coalesce(new.content, '') || ' ' || coalesce(new.tool_name, '') || ' ' || coalesce(new.tool_calls, ''));
END;

CREATE VIRTUAL TABLE IF NOT EXISTS messages_fts_trigram USING fts5(content, tokenize='trigram');
CREATE TRIGGER IF NOT EXISTS messages_fts_trigram_insert AFTER INSERT ON messages BEGIN
  INSERT INTO messages_fts_trigram (rowid, content) VALUES (new.id,
    coalesce(new.content, '') || ' ' || coalesce(new.tool_name, '') || ' ' || coalesce(new.tool_calls, ''));
END;
CREATE TRIGGER IF NOT EXISTS messages_fts_trigram_delete AFTER DELETE ON messages BEGIN
  DELETE FROM messages_fts_trigram WHERE rowid = old.id;
END;
CREATE TRIGGER IF NOT EXISTS messages_fts_trigram_update AFTER UPDATE ON messages BEGIN
  DELETE FROM messages_fts_trigram WHERE rowid = old.id;
  INSERT INTO messages_fts_trigram (rowid, content) VALUES (new.id,
    coalesce(new.content, '') || ' ' || coalesce(new.tool_name, '') || ' ' || coalesce(new.tool_calls, ''));
END;
