package openai

import "time"

// SkipPauses makes c pass each pause between attempts to record instead of waiting.
func (c *Client) SkipPauses(record func(time.Duration)) {
	c.adjustPause = func(pause time.Duration) time.Duration {
		record(pause)
		return 0
	}
}
