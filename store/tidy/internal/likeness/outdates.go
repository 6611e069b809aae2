package likeness

// Outdates reports whether fact, which is known to be the newer, rewords entry or gives another
// value for what it says. The same words are a repeat, and outdate nothing.
func Outdates(fact, entry string) bool {
	older, newer := parse(entry), parse(fact)
	if older.spelling == newer.spelling || !related(older, newer) {
		return false
	}
	if pair, ok := compare([]*text{older, newer}, 0, 1); ok && (pair.Drop == 0 || pair.Kind == NearDuplicate) {
		return true
	}
	// Its being written now says what "now" in its words would.
	newer.changed, older.changed = true, false
	_, ok := updates(newer, older)
	return ok
}
