package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/plainjson"
)

const (
	quarantinePath = ".hub/quarantine"

	// heldSuffix is appended to Markdown files in quarantine: Hermes reads any x.md, even in .hub, as a skill called x.
	heldSuffix = ".held"
)

// Held is a skill in quarantine.
type Held struct {
	Origin
	Reason   string     `json:"reason"`
	Verdict  string     `json:"verdict"`
	Findings []Finding  `json:"findings"`
	HeldAt   *time.Time `json:"held_at"`
	Dir      string     `json:"dir"` // where its files can be read
}

// Quarantine is the skills that were refused, by name.
type Quarantine struct {
	Skills []Held `json:"skills"`
}

// quarantineRecord is the file <name>.json beside a quarantined skill.
type quarantineRecord struct {
	Held
	version
	Executable []string `json:"executable"` // to restore on release; quarantined files are not executable

	tree tree
}

// quarantine puts a refused skill in quarantine, replacing any earlier one with its name.
func (h *Hub) quarantine(ctx context.Context, in *Inspection) (Result, error) {
	dir := h.home.SkillPath(quarantinePath, in.Name)
	d := quarantineRecord{
		Held:    Held{in.Origin, in.Refusal, in.Verdict, in.Findings, new(time.Now().UTC().Truncate(time.Second)), dir},
		version: in.upstream, Executable: []string{},
	}
	renamed := tree{}
	for _, name := range in.Files {
		renamed[addHeldSuffix(name)] = file{in.tree[name].data, 0o600}
		if in.tree[name].mode&0o100 != 0 {
			d.Executable = append(d.Executable, name)
		}
	}
	data, err := plainjson.MarshalIndent(d)
	if err != nil {
		return Result{}, err
	}
	r := in.result(Quarantined)
	r.Reason = in.Refusal
	if r.Backup, err = h.clearHeld(in.Name); err != nil {
		return Result{}, err
	}
	// Write the record first: a record without a folder is ignored, but a folder without a record has an unknown origin.
	err = h.home.Update(context.WithoutCancel(ctx), "hub", nil, func(tx *store.Tx) error {
		tx.Summary = "quarantine " + in.Name
		return tx.Write(h.home.SkillFile(quarantinePath, in.Name+".json"), data)
	})
	if err == nil {
		err = renamed.write(h.home.SkillPath(incomingPath))
	}
	if err == nil {
		err = move(h.home.SkillPath(incomingPath), dir)
	}
	_ = h.clearStaging() // the next run cleans up
	if err != nil {
		return Result{}, errors.Join(err, h.discard(in.Name))
	}
	h.audit(&r, "BLOCKED", in.Verdict, fmt.Sprintf("%d_findings", len(in.Findings)))
	return r, nil
}

// clearHeld removes an earlier quarantined copy. One that was edited during review is kept as a backup.
func (h *Hub) clearHeld(name string) (backup string, err error) {
	dir := h.home.SkillPath(quarantinePath, name)
	if !exists(dir) {
		return "", nil
	}
	if d, err := h.readHeld(name); err == nil && d.tree.hasHash(d.Hash) {
		return "", h.discard(name)
	}
	return h.moveToBackups(dir, name)
}

func addHeldSuffix(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if ext := strings.ToLower(path.Ext(part)); name != skillFile && ext == ".md" || ext == heldSuffix {
			parts[i] += heldSuffix
		}
	}
	return strings.Join(parts, "/")
}

func trimHeldSuffix(name string) string {
	return strings.TrimSuffix(strings.ReplaceAll(name, heldSuffix+"/", "/"), heldSuffix)
}

// readRecord returns the record of a quarantined folder. If that is unreadable, it returns an error and a record with
// only the name.
func (h *Hub) readRecord(name string) (quarantineRecord, error) {
	dir := h.home.SkillPath(quarantinePath, name)
	var d quarantineRecord
	text, err := store.ReadText(dir + ".json")
	if err == nil {
		err = json.Unmarshal([]byte(text.Text), &d)
	}
	if err != nil {
		d = quarantineRecord{Held: Held{Reason: "there is no readable record of why it is here"}}
		err = store.Errorf(store.Damaged, "the origin of %s is unknown: %w", name, err).Hintf("remove it from quarantine, and install it again")
	}
	d.Name, d.Dir, d.Findings = name, dir, append([]Finding{}, d.Findings...)
	return d, err
}

// readHeld returns a quarantine record with the current files, under their original names.
func (h *Hub) readHeld(name string) (quarantineRecord, error) {
	d, err := h.readRecord(name)
	if err != nil {
		return d, err
	}
	files, err := readTree(d.Dir)
	d.tree = tree{}
	for name, f := range files {
		if _, twice := d.tree[trimHeldSuffix(name)]; twice || !f.mode.IsRegular() {
			return d, store.Errorf(store.Blocked, "%s in %s is a link or a second copy", name, d.Dir).Hintf("remove it")
		}
		name, f.mode = trimHeldSuffix(name), 0o644
		if slices.Contains(d.Executable, name) {
			f.mode = 0o755
		}
		d.tree[name] = f
	}
	return d, err
}

// Quarantine lists the skills that were refused, each with its reason.
func (h *Hub) Quarantine() (Quarantine, error) {
	q := Quarantine{Skills: []Held{}}
	entries, err := os.ReadDir(h.home.SkillPath(quarantinePath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return q, err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			d, _ := h.readRecord(entry.Name()) // Reason describes any failure
			q.Skills = append(q.Skills, d.Held)
		}
	}
	return q, nil
}

// Find returns the quarantined skill of that name, or else NotFound.
func (q Quarantine) Find(name string) (Held, error) {
	if i := slices.IndexFunc(q.Skills, func(s Held) bool { return s.Name == name }); i >= 0 {
		return q.Skills[i], nil
	}
	return Held{}, store.Errorf(store.NotFound, "no skill called %q is in quarantine", name).
		Hintf("'cairn skills quarantine' lists those that are")
}

// lockHeld finds a quarantined skill and takes the hub's lock.
func (h *Hub) lockHeld(ctx context.Context, name string) (held Held, unlock func(), err error) {
	q, err := h.Quarantine()
	if err != nil {
		return Held{}, nil, err
	}
	if held, err = q.Find(name); err != nil {
		return Held{}, nil, err
	}
	unlock, err = h.lock(ctx)
	return held, unlock, err
}

// Release installs a quarantined skill as its files now are, whatever the scan says: the caller
// must have the user's consent. A refused update replaces the installed version as [Hub.Update]
// would without force. The errors are NotFound and those of [Hub.Install].
func (h *Hub) Release(ctx context.Context, name string) (Result, error) {
	_, unlock, err := h.lockHeld(ctx, name)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	d, err := h.readHeld(name)
	if err != nil {
		return Result{}, err
	}
	if _, err := h.folder(name, d.Path); err != nil {
		return Result{}, err
	}
	in := &Inspection{Origin: d.Origin, tree: d.tree, upstream: d.version}
	for _, f := range d.Findings {
		if f.Rule == flagRule {
			in.flags = append(in.flags, f.Finding)
		}
	}
	if err := in.scan(ctx, h.home); err != nil {
		return Result{}, err
	}
	s, err := h.Find(ctx, name)
	if err != nil || s.Status != Installed || s.Identifier != d.Identifier {
		return h.add(ctx, in)
	}
	in.Path = s.Path
	r, err := h.replace(ctx, in, false)
	if r.Status == Skipped {
		return Result{}, store.Errorf(store.Conflict, "%s stays in quarantine: %s", name, r.Reason).
			Hintf("uninstall %s, which keeps a backup of the edits, then release it", name)
	}
	return r, err
}

// Remove deletes a quarantined skill and its reason. One that is not there is NotFound.
func (h *Hub) Remove(ctx context.Context, name string) (Result, error) {
	held, unlock, err := h.lockHeld(ctx, name)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	r := newResult(held.Origin, Removed)
	r.Verdict = held.Verdict
	return r, h.discard(name)
}

// discard takes a folder out of quarantine in one step, so that half of it can never be released.
func (h *Hub) discard(name string) error {
	dir := h.home.SkillPath(quarantinePath, name)
	if exists(dir) {
		if err := move(dir, h.home.SkillPath(stagingPath, "discarded")); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(dir+".json"), h.clearStaging())
}
