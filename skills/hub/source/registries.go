package source

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

var (
	slugPattern   = lazy.Regexp(`^(?:@?(\w[\w.-]*)/)?(\w[\w.-]*)$`)
	commitPattern = lazy.Regexp(`^[0-9a-fA-F]{40,64}$`)
)

func (c *Client) fetchClawHub(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	m := slugPattern().FindStringSubmatch(id)
	if m == nil {
		return Bundle{}, badIdentifier(id)
	}
	owner, slug := m[1], m[2]
	var detail struct {
		LatestVersion struct{ Version string }
		Owner         struct{ Handle string }
		Moderation    moderation
	}
	address, download := c.clawHubURL+"/skills/"+slug, url.Values{"slug": {slug}}
	if owner != "" {
		address += "?owner=" + owner
		download.Set("ownerHandle", owner)
	}
	if err := (request{url: address}).decode(ctx, &detail); err != nil {
		return Bundle{}, err
	}
	if owner != "" && !strings.EqualFold(owner, cmp.Or(detail.Owner.Handle, owner)) {
		return Bundle{}, store.Errorf(store.NotFound, "on ClawHub, %s belongs to %s and not to %s", slug, detail.Owner.Handle, owner).
			Hintf("check the owner's name")
	}
	if version := detail.LatestVersion.Version; version != "" {
		download.Set("version", version)
	}
	archive, err := request{url: c.clawHubURL + "/download?" + download.Encode()}.do(ctx)
	if err != nil {
		return Bundle{}, err
	}
	files, commit, err := c.downloadedFiles(ctx, archive, progress)
	if err != nil {
		return Bundle{}, err
	}
	b := newBundle(files, slug, "")
	// Include the owner, so that the identifier cannot later resolve to someone else's skill.
	b.Source, b.Identifier = clawHub, path.Join(clawHub, cmp.Or(owner, detail.Owner.Handle), slug)
	b.Revision, b.URL = cmp.Or(commit, detail.LatestVersion.Version), address
	b.Flag = detail.Moderation.flag()
	return b, nil
}

// downloadedFiles returns the skill in a download from ClawHub. That is a zip archive or, for a skill hosted on GitHub,
// JSON that names the commit which ClawHub scanned.
func (c *Client) downloadedFiles(ctx context.Context, download []byte, progress store.Progress) (files []File, commit string, err error) {
	var hosted struct{ SourceRef, Repo, Commit, Path string }
	if json.Unmarshal(download, &hosted) != nil || hosted.SourceRef != "public-github" {
		files, err = unzip(download)
		return files, "", err
	}
	repo, _, repoOK := splitRepo(hosted.Repo)
	dir, dirOK := cleanDir(hosted.Path)
	if !repoOK || !dirOK || !commitPattern().MatchString(hosted.Commit) {
		return nil, "", store.Errorf(store.Damaged, "ClawHub names no valid repository, commit and folder for this skill").
			Hintf("try again, or tell the skill's author")
	}
	p := location{c.repoURL(repo), hosted.Commit, dir}
	b, _, err := fetchLocation(ctx, p, "", p.identifier, progress)
	return b.Files, b.Revision, err
}

// moderation is ClawHub's verdict on a skill. A suspicious skill can still be downloaded.
type moderation struct {
	IsSuspicious, IsMalwareBlocked bool
	Verdict                        string
	ReasonCodes                    []string
}

func (m moderation) flag() *Flag {
	var f Flag
	switch {
	case m.IsMalwareBlocked || m.Verdict == "malicious":
		f = Flag{Malicious: true, Reason: "ClawHub has flagged it as malicious"}
	case m.IsSuspicious || m.Verdict == "suspicious":
		f = Flag{Reason: "ClawHub has flagged it as suspicious"}
	default:
		return nil
	}
	if reasons := textfmt.OneLine(store.StripEscapes(strings.Join(m.ReasonCodes, ", "))); reasons != "" {
		f.Reason += fmt.Sprintf(": %.300s", reasons)
	}
	return &f
}

// unzip returns the skill in an archive, which may be wrapped in a folder.
func unzip(archive []byte) ([]File, error) {
	damaged := func(err error) error {
		return store.Errorf(store.Damaged, "the download is not a skill's zip archive: %w", err).Hintf("try again, or tell the skill's author")
	}
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	var files []File
	var dirs []string
	var limits limitChecker
	for _, member := range r.File {
		p := strings.TrimPrefix(member.Name, "./")
		if member.Mode().IsDir() || safePath(p) && ignored(p) {
			continue
		}
		// The reader fails on a member that is larger than it claims.
		if err := limits.check(p, member.Mode(), member.FileInfo().Size()); err != nil {
			return nil, err
		}
		data, err := readMember(member)
		if err != nil {
			return nil, damaged(err)
		}
		files = append(files, File{Path: p, Data: data, Executable: member.Mode()&0o100 != 0})
	}
	renameManifest(files)
	for _, f := range files {
		if dir, _ := cleanDir(f.Path); path.Base(f.Path) == manifest {
			dirs = append(dirs, dir)
		}
	}
	top, err := chooseSkillDir(dirs, "", func(dir string) string { return cmp.Or(dir, "the archive") })
	var inSkill []File
	for _, f := range files {
		if p, ok := relativeTo(top, f.Path); ok && p != "" {
			inSkill = append(inSkill, File{p, f.Data, f.Executable})
		}
	}
	return inSkill, err
}

// renameManifest gives the outermost manifest the name that agents load. ClawHub also takes skills.md, and any case.
func renameManifest(files []File) {
	var found []*File
	for i, f := range files {
		if name := strings.ToLower(path.Base(f.Path)); name == "skill.md" || name == "skills.md" {
			found = append(found, &files[i])
		}
	}
	if len(found) == 0 {
		return
	}
	f := slices.MinFunc(found, func(a, b *File) int { // the shorter name wins, so that no rename replaces a file
		return cmp.Or(strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), len(a.Path)-len(b.Path))
	})
	f.Path = path.Join(path.Dir(f.Path), manifest)
}

func readMember(member *zip.File) ([]byte, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// searchClawHub searches, or for no text pages through the catalogue.
func (c *Client) searchClawHub(ctx context.Context, text string, limit int) ([]Result, error) {
	var results []Result
	endpoint, query := "/skills?", url.Values{"limit": {strconv.Itoa(min(limit, 200))}}
	if text != "" {
		endpoint = "/search?"
		query.Set("q", text)
	}
	for seen := map[string]bool{"": true}; ; {
		var page struct {
			Items, Results []struct {
				Slug, Summary, OwnerHandle, Source string
				Install                            struct{ Reference string }
			}
			NextCursor string
		}
		if err := (request{url: c.clawHubURL + endpoint + query.Encode()}).decode(ctx, &page); err != nil {
			return results, err
		}
		for _, s := range append(page.Items, page.Results...) {
			if s.Source == "skills-sh" { // a mirrored listing, which ClawHub cannot serve itself
				if r, ok := skillsShResult(strings.TrimPrefix(s.Install.Reference, "skills-sh:")); ok {
					r.Description = cmp.Or(s.Summary, r.Description)
					results = append(results, r)
				}
			} else if id := strings.TrimPrefix(s.OwnerHandle+"/"+s.Slug, "/"); slugPattern().MatchString(id) {
				results = append(results, Result{s.Slug, s.Summary, clawHub, clawHub + "/" + id, "community"})
			}
		}
		if len(results) >= limit || seen[page.NextCursor] {
			return results, nil
		}
		seen[page.NextCursor] = true
		query.Set("cursor", page.NextCursor)
	}
}

func (c *Client) searchSkillsSh(ctx context.Context, text string, limit int) ([]Result, error) {
	if text == "" {
		return c.browseSkillsSh(ctx, limit)
	}
	var page struct {
		Skills []struct {
			ID, Source, SkillID string
			Installs            int
		}
	}
	query := url.Values{"q": {text}, "limit": {strconv.Itoa(limit)}}
	err := request{url: c.skillsShURL + "/api/search?" + query.Encode()}.decode(ctx, &page)
	var results []Result
	for _, s := range page.Skills {
		if r, ok := skillsShResult(cmp.Or(s.ID, s.Source+"/"+s.SkillID)); ok {
			r.Description += ", " + strconv.Itoa(s.Installs) + " installs"
			results = append(results, r)
		}
	}
	return results, err
}

func skillsShResult(id string) (Result, bool) {
	repo, dir, ok := splitRepo(id)
	return Result{path.Base(dir), "From " + repo, skillsSh, path.Join("skills-sh", repo, dir), trustOf(repo)}, ok && dir != ""
}

var locationPattern = lazy.Regexp(`<loc>\s*https?://[^/<]+/([^<\s]+)\s*</loc>`)

// browseSkillsSh reads the site map, since the API only searches. Of each
// address there it takes the path alone, so that no other host is contacted.
func (c *Client) browseSkillsSh(ctx context.Context, limit int) ([]Result, error) {
	index, err := request{url: c.skillsShURL + "/sitemap.xml"}.do(ctx)
	var results []Result
	for _, part := range locationPattern().FindAllStringSubmatch(string(index), -1) {
		if !strings.Contains(part[1], "sitemap-skills") || len(results) >= limit {
			continue
		}
		page, err := request{url: c.skillsShURL + "/" + part[1]}.do(ctx)
		if err != nil {
			return results, err
		}
		for _, m := range locationPattern().FindAllStringSubmatch(string(page), limit) {
			if r, ok := skillsShResult(m[1]); ok {
				results = append(results, r)
			}
		}
	}
	return results, err
}
