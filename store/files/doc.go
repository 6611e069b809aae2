// Package files reads, replaces and locks files safely.
//
// Reads refuse anything but a regular file, since opening a named pipe blocks and reading a device may never end. Writes are
// atomic: a reader, or a crash, finds the old content or the new. They follow symbolic links, so it is the link's target that
// changes. Temporary files and folders are locked while their process lives, and creating one removes the unlocked ones beside
// it. Every wait for another program's lock has a time limit, can be shown to the user, and can be cancelled.
package files
