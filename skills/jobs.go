package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
)

// jobsPath is Hermes's list of scheduled jobs. A paused job counts too, since it can be resumed.
const jobsPath = "cron/jobs.json"

// JobNeed is a skill that a scheduled job loads, and cannot have.
type JobNeed struct {
	JobID, Skill string
	State        string // "not installed" or "disabled"
}

// MissingForJobs returns the skills that scheduled jobs name and would run without.
func (c *Catalog) MissingForJobs() []JobNeed { return c.missing }

// JobsAtRisk says, as a clause, why taking the named skills away may break a scheduled job, or gives "".
// A name that is not found is passed over.
func (c *Catalog) JobsAtRisk(names ...string) string {
	var needs []string
	for _, name := range names {
		switch s, err := c.Find(name); {
		case err != nil:
		case c.jobsUnread:
			needs = append(needs, fmt.Sprintf("%s cannot be read, so a scheduled job may load %s", jobsPath, s.Name))
		case len(s.Jobs) > 0:
			needs = append(needs, s.NeededBy())
		}
	}
	return strings.Join(needs, "; ")
}

// NeededBy says which scheduled jobs load the skill, as a clause, or gives "".
func (s Skill) NeededBy() string {
	if len(s.Jobs) == 0 {
		return ""
	}
	quoted := make([]string, len(s.Jobs))
	for i, job := range s.Jobs {
		quoted[i] = fmt.Sprintf("%q", job)
	}
	if len(quoted) == 1 {
		return fmt.Sprintf("the scheduled job %s loads %s", quoted[0], s.Name)
	}
	return fmt.Sprintf("the scheduled jobs %s load %s", english.WordSeries(quoted, "and"), s.Name)
}

// assignJobs tells each skill which jobs name it. A file that cannot be read is a warning.
func (c *Catalog) assignJobs(home store.Home) {
	jobs, err := readJobs(home.Path(jobsPath))
	if c.jobsUnread = err != nil; c.jobsUnread {
		c.warnings.Addf(UnreadableJobs, "%s cannot be read (%v), so a skill that a job needs may look unused; correct the file", jobsPath, err)
	}
	for _, job := range jobs {
		for _, name := range job.skills {
			candidates := c.candidatesFor(name)
			switch {
			case len(candidates) == 0:
				c.missing = append(c.missing, JobNeed{job.id, name, "not installed"})
			case candidates[0].Disabled():
				c.missing = append(c.missing, JobNeed{job.id, name, "disabled"})
			}
			for _, found := range candidates {
				if s := &c.skills[slices.IndexFunc(c.skills, found.sameAs)]; !slices.Contains(s.Jobs, job.name) {
					s.Jobs = append(s.Jobs, job.name)
				}
			}
		}
	}
}

type job struct {
	id, name string
	skills   []string
}

// readJobs accepts what Hermes does: a bare list of jobs too, control characters inside strings,
// and one name in "skills" or in the older "skill".
func readJobs(file string) ([]job, error) {
	text, err := store.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text.Text) == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var root any
	if err := json.Unmarshal([]byte(strings.Map(func(r rune) rune { return max(r, ' ') }, text.Text)), &root); err != nil {
		return nil, err
	}
	if object, ok := root.(map[string]any); ok {
		root = object["jobs"]
	}
	list, ok := root.([]any)
	if !ok && root != nil {
		return nil, errors.New("it has no list of jobs")
	}
	var jobs []job
	for i, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		id, _ := fields["id"].(string)
		j := job{id: cmp.Or(id, fmt.Sprint("#", i+1))}
		j.name = cmp.Or(name, j.id)
		named, isList := fields["skills"].([]any)
		if !isList {
			named = []any{fields["skills"]}
		}
		if fields["skills"] == nil {
			named = []any{fields["skill"]}
		}
		for _, value := range named {
			skill, _ := value.(string)
			if skill = strings.TrimLeft(strings.TrimSpace(skill), "/"); skill != "" && !slices.Contains(j.skills, skill) {
				j.skills = append(j.skills, skill)
			}
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}
