package sessions

import (
	"context"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// RefreshInAgent tells the user how to get today's memory where [DB.Refresh] cannot give it.
const RefreshInAgent = "for today's memory, type /compress in the agent, or /new to start afresh"

// CanRefresh returns the error with which [DB.Refresh] would refuse session id. It writes nothing.
func (sdb *DB) CanRefresh(ctx context.Context, id string) error {
	if sdb.Home.ReadOnly {
		return refreshRefused(store.ReadOnly, "cairn was started with --read-only")
	}
	return sdb.ReadExisting(ctx, func(tx *db.Tx) error {
		if err := tx.Schema.CheckWritable(); err != nil {
			return store.Explain(err).Hintf(RefreshInAgent)
		}
		chats, err := chain.GatewayChats(ctx, tx)
		if err != nil {
			return err
		}
		for _, chat := range chats {
			if slices.Contains(chat.Sessions, id) {
				return refreshRefused(store.Unsupported, "Hermes's gateway owns it")
			}
		}
		states, err := sdb.OpenStates(ctx, tx, []string{id}, time.Now())
		switch {
		case err != nil || states[id] == OpenNo:
			return err
		case states[id] == OpenYes:
			return refreshRefused(store.InUse, "it is open in a running agent")
		case states[id] == OpenUnknown:
			return refreshRefused(store.InUse, "it may be open in a running agent")
		default:
			return db.NotFound(id)
		}
	})
}

func refreshRefused(code store.Code, reason string) error {
	return store.Errorf(code, "this conversation cannot be refreshed from here: %s", reason).Hintf(RefreshInAgent)
}

// Refresh removes the stored prompt of session id, so that the agent builds a new one from today's memory when it resumes.
// The messages stay, and so does a prompt that other sessions share.
//
// It fails with InUse if an agent may have the session open, since that agent holds its own copy of the prompt, with
// Unsupported if the gateway owns it, and with ReadOnly.
func (sdb *DB) Refresh(ctx context.Context, id string) error {
	if err := sdb.CanRefresh(ctx, id); err != nil {
		return err
	}
	return sdb.Write(ctx, func(tx *db.Tx) error {
		s, err := loadSession(ctx, tx, id)
		if err != nil || !tx.Schema.Sessions["system_prompt"] {
			return err
		}
		if tx.Schema.Sessions["cwd"] { // the prompt may be the only record of the folder
			if err := tx.Exec(ctx, "UPDATE sessions SET cwd = ? WHERE id = ?", conv.OrNull(s.Cwd), id); err != nil {
				return err
			}
		}
		if err := releaseSharedPrompt(ctx, tx, id); err != nil {
			return err
		}
		return tx.Exec(ctx, "UPDATE sessions SET system_prompt = NULL WHERE id = ?", id)
	})
}

// releaseSharedPrompt detaches a session from its row of system_prompts, and deletes that row if nothing else names it.
func releaseSharedPrompt(ctx context.Context, tx *db.Tx, id string) error {
	hash, err := tx.First(ctx, "SELECT {s.system_prompt_hash} FROM sessions s WHERE s.id = ?", id)
	if hash == "" || err != nil {
		return err
	}
	if err := tx.Exec(ctx, "UPDATE sessions SET system_prompt_hash = NULL WHERE id = ?", id); err != nil || !tx.Schema.Has("system_prompts") {
		return err
	}
	return tx.Exec(ctx, tx.Schema.Adapt(`DELETE FROM system_prompts WHERE hash = ?1
		AND NOT EXISTS (SELECT 1 FROM sessions s WHERE ?1 IN (s.system_prompt_hash, {s.tool_names}))`), hash)
}
