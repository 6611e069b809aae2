package claude

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/transcript"
)

const transcriptExt = ".jsonl"

// Transcripts lists each session's file and each subagent's. Of two files with one name, as when a project's
// folder has been copied, it lists the one that was written last.
func (Agent) Transcripts(ctx context.Context, home store.Home) ([]transcript.Source, error) {
	root := home.Path(projectsDir)
	projects, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list := sourceList{index: map[string]int{}}
	for _, project := range projects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		list.scan(filepath.Join(root, project.Name()), false)
	}
	for _, dir := range list.folders {
		if _, listed := list.index[filepath.Base(dir)]; listed { // subagents go with a conversation that was deleted
			list.scan(filepath.Join(dir, "subagents"), true)
		}
	}
	return list.sources, list.err
}

type sourceList struct {
	sources []transcript.Source
	index   map[string]int // by id
	folders []string       // those beside the sessions, each named after one
	err     error          // of the first folder that cannot be listed
}

// scan adds the transcripts in a project's folder, or in a folder of subagents.
func (l *sourceList) scan(dir string, subagents bool) {
	entries, err := os.ReadDir(dir)
	if l.err == nil && err != nil && files.IsDir(dir) {
		l.err = err
	}
	for _, entry := range entries {
		name := entry.Name()
		path := dir + string(filepath.Separator) + name
		id, isTranscript := strings.CutSuffix(name, transcriptExt)
		switch {
		case name[0] == '.':
		case isTranscript && (!subagents || strings.HasPrefix(id, subagentPrefix)):
			l.add(id, path)
		case !entry.IsDir() || name == memoryFolder || name == "model-calls":
		case subagents:
			l.scan(path, true)
		default:
			l.folders = append(l.folders, path)
		}
	}
}

func (l *sourceList) add(id, path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	source := transcript.Source{ID: id}
	source.AddFile(path, info)
	i, listed := l.index[id]
	if !listed {
		l.index[id], l.sources = len(l.sources), append(l.sources, source)
	} else if old := l.sources[i]; source.Modified.After(old.Modified) || source.Modified.Equal(old.Modified) && path < old.Paths[0] {
		l.sources[i] = source
	}
}
