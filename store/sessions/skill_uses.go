package sessions

import (
	"context"
	"database/sql"
	"time"

	"cairn/store/sessions/internal/db"
)

// SkillUses returns the times at which each skill was used, by its name or the absolute path of its file, as the transcripts
// give it. A use that a fork inherited counts once. Only an index records uses in this way; any other store has none.
func (sdb *DB) SkillUses(ctx context.Context) (map[string][]time.Time, error) {
	uses := map[string][]time.Time{}
	if !sdb.Indexed() {
		return uses, nil
	}
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		clear(uses)
		return tx.Each(ctx, "SELECT skill, timestamp FROM skill_uses", nil, func(rows *sql.Rows) error {
			var use Call
			err := rows.Scan(&use.Name, &use.Time)
			uses[use.Name] = append(uses[use.Name], use.Time.Time)
			return err
		})
	})
	return uses, err
}
