package index

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
)

const (
	purgedName   = "purged-texts.json"
	purgedFormat = 1
)

// purgedTexts recognises the texts that the person has purged, without holding them. The transcripts still do, so the list
// is in cairn's own folder, where it outlives the index.
type purgedTexts struct {
	Format int           `json:"format"`
	Salt   string        `json:"salt"`
	Texts  []fingerprint `json:"texts"`
}

type fingerprint struct {
	Length int    `json:"length"`
	Sum    byte   `json:"sum"` // of the bytes, so that few places need hashing
	Hash   []byte `json:"hash"`
}

func readPurged(home store.Home) (p purgedTexts, err error) {
	data, err := files.Read(home.Own(purgedName))
	if errors.Is(err, fs.ErrNotExist) {
		return purgedTexts{Format: purgedFormat, Salt: rand.Text()}, nil
	} else if err != nil {
		return p, err
	}
	if json.Unmarshal(data, &p) != nil || p.Format != purgedFormat ||
		slices.ContainsFunc(p.Texts, func(f fingerprint) bool { return f.Length <= 0 }) {
		return p, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", home.Own(purgedName)).
			Hintf("upgrade cairn, or delete that file and purge again what conversations still hold")
	}
	return p, nil
}

func (p purgedTexts) hash(text string) []byte {
	sum := sha256.Sum256([]byte(p.Salt + text))
	return sum[:]
}

// add reports whether text is new to the list.
func (p *purgedTexts) add(text string) bool {
	f := fingerprint{Length: len(text), Hash: p.hash(text)}
	for i := range len(text) {
		f.Sum += text[i]
	}
	if slices.ContainsFunc(p.Texts, func(other fingerprint) bool { return bytes.Equal(other.Hash, f.Hash) }) {
		return false
	}
	p.Texts = append(p.Texts, f)
	return true
}

// blank puts [store.Purged] in the place of each purged text.
func (p purgedTexts) blank(text string) string {
	for _, f := range p.Texts {
		var sum byte
		for end := 1; end <= len(text); end++ {
			start := end - f.Length
			if sum += text[end-1]; start > 0 {
				sum -= text[start-1]
			}
			if start >= 0 && sum == f.Sum && bytes.Equal(p.hash(text[start:end]), f.Hash) {
				text = strings.ReplaceAll(text, text[start:end], store.Purged)
				break
			}
		}
	}
	return text
}

// censor takes secrets and purged texts out of what the index stores.
type censor struct {
	*guard.Secrets
	purged purgedTexts
}

func (c censor) Mask(text string) string { return c.purged.blank(c.Secrets.Mask(text)) }

func (c censor) MaskCount(text string) (masked string, secrets int) {
	masked, secrets = c.Secrets.MaskCount(text)
	return c.purged.blank(masked), secrets
}

// Unpurged returns what [Index.Purge] must be given for the index to hold none of these spellings of a text.
func (x *Index) Unpurged(spellings []string) (texts []string, err error) {
	p, err := readPurged(x.home)
	if err != nil {
		return nil, err
	}
	secrets := x.home.Secrets()
	for _, spelling := range spellings {
		// A secret may be masked in one place and not in another, since the words around it count.
		for _, text := range []string{spelling, secrets.Mask(spelling)} {
			if text != guard.Mask && p.add(text) {
				texts = append(texts, text)
			}
		}
	}
	return texts, nil
}

// Purge deletes the index, and keeps texts out of every later one.
func (x *Index) Purge(ctx context.Context, texts []string) error {
	if err := files.MkdirAll(x.home.Own("locks")); err != nil {
		return err
	}
	lock, err := files.Lock(ctx, x.home.Own("locks", purgedName+".lock"), purgedName, time.Minute)
	if err != nil {
		return err
	}
	defer lock.Close()
	p, err := readPurged(x.home)
	if err != nil {
		return err
	}
	for _, text := range texts {
		p.add(text)
	}
	slices.SortStableFunc(p.Texts, func(a, b fingerprint) int { return b.Length - a.Length }) // one may hold another
	data, err := json.Marshal(p)
	if err == nil {
		err = files.Write(x.home.Own(purgedName), data)
	}
	if err != nil {
		return err
	}
	return x.Discard(ctx)
}
