package store

// Purged stands in the place of a text that has been purged.
const Purged = "[purged]"
