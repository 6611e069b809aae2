package scan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"cairn/store/sys/lazy"
)

var addressPattern = lazy.Regexp(`\b(https?|ftp)://(?:[^\s/@"']*@)?([a-z0-9][a-z0-9.-]*)[:0-9]*([^\s"'|)<>\x60]*)`)

// vendors are domains whose owners publish a well-known installer.
const vendors = `astral.sh rustup.rs docker.com bun.sh bun.com deno.land ollama.com ollama.ai hf.co huggingface.co claude.ai
	nousresearch.com pnpm.io python-poetry.org pypa.io nodesource.com tailscale.com fly.io sdkman.io k3s.io helm.sh google.com
	microsoft.com aka.ms nixos.org pixi.sh mise.run volta.sh starship.rs chocolatey.org scoop.sh pulumi.com sentry.io
	anaconda.com github:conda-forge cursor.com opencode.ai paradigm.xyz github:homebrew github:nvm-sh github:helm github:ohmyzsh github:golangci`

// dropSites are domains where anyone can leave or collect data anonymously.
const dropSites = `webhook.site requestbin.com requestbin.net pipedream.net pastebin.com paste.ee hastebin.com transfer.sh 0x0.st
	ngrok.io ngrok.app ngrok-free.app trycloudflare.com oast.fun interact.sh burpcollaborator.net bit.ly tinyurl.com glot.io rentry.co
	serveo.net loca.lt localhost.run lhr.life nip.io sslip.io surge.sh glitch.me neocities.org 000webhostapp.com mooo.com`

// hostWords name a part of any site, and so no product.
const hostWords = "install installer setup download downloads update updates files static assets scripts tools helper skill example cli"

// address is an address in a statement.
type address struct{ scheme, host, path string }

// addresses returns the addresses in text, without those of this machine.
func addresses(text string) (remote []address, local bool) {
	for _, m := range addressPattern().FindAllStringSubmatch(text, -1) {
		host := strings.TrimRight(m[2], ".")
		if ip, err := netip.ParseAddr(host); host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
			local = true
		} else {
			remote = append(remote, address{m[1], host, m[3]})
		}
	}
	return remote, local
}

func (p address) inDomains(domains string) bool {
	account, _ := p.repository()
	return slices.ContainsFunc(strings.Fields(domains), func(d string) bool {
		return p.host == d || strings.HasSuffix(p.host, "."+d) || d == "github:"+account
	})
}

func (p address) repository() (account, name string) {
	parts := strings.Split(p.path, "/")
	if len(parts) < 3 || p.host != "github.com" && p.host != "raw.githubusercontent.com" {
		return "", ""
	}
	return parts[1], parts[2]
}

// owner returns the name that the domain was registered under. It is empty for an address that says
// nothing of who is there: an IP address, a drop site, or a name reserved for examples.
func (p address) owner() string {
	labels := strings.Split(p.host, ".")
	if _, err := netip.ParseAddr(p.host); err == nil || len(labels) < 2 || p.inDomains(dropSites) ||
		p.inDomains("example.com example.org example.net example test invalid") {
		return ""
	}
	name := labels[len(labels)-2]
	if len(labels) > 2 && slices.Contains([]string{"co", "com", "org", "gov", "ac"}, name) {
		return labels[len(labels)-3]
	}
	return name
}

// subject is what a skill says that it is about.
type subject struct {
	text  string
	words map[string]int // counted when first needed
}

// covers reports whether p belongs to a product that the skill speaks of, outside addresses.
func (s *subject) covers(p address) bool {
	if s.words == nil {
		s.words = map[string]int{}
		for field := range strings.FieldsSeq(strings.ToLower(s.text)) {
			if !strings.Contains(field, "://") {
				for _, word := range words(field) {
					s.words[word]++
				}
			}
		}
	}
	names := []string{p.owner(), strings.TrimPrefix(p.owner(), "get"), strings.TrimSuffix(p.owner(), "apis")}
	if account, name := p.repository(); account != "" {
		names = []string{account, name}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		parts := words(name)
		return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return s.words[part] < 2 })
	})
}

// title matches the name in a skill's front matter, and a top heading.
var title = lazy.Regexp(`(?m)^(?:name:|#) +(.+)`)

// publishes reports whether p is where the skill's product would keep its installer: on the maker's
// own domain, or under the product's name on a domain that does not hand out names to anyone.
func (s *subject) publishes(p address) bool {
	if account, _ := p.repository(); account != "" {
		return s.covers(p)
	}
	suffix, icann := publicsuffix.PublicSuffix(p.host)
	if !icann && strings.Contains(suffix, ".") || p.inDomains(dropSites) {
		return false
	}
	if s.covers(p) {
		return true
	}
	// Whoever has a domain can put any name before it, so the name counts only in the usual form, product.maker.tld/install.
	labels := strings.Split(strings.TrimSuffix(p.host, "."+suffix), ".")
	at := slices.IndexFunc(labels, s.isProduct)
	return at >= 0 && at >= len(labels)-2 && !s.hasOtherSite(labels[at], p) &&
		(strings.Trim(p.path, "/") == "" || containsAny(p.path, "install", "get", "setup", "cli", "download", labels[at]))
}

// hasOtherSite reports whether product is known to have a domain of its own that p is not on.
func (s *subject) hasOtherSite(product string, p address) bool {
	sites, _ := addresses(strings.ToLower(s.text))
	for domain := range strings.FieldsSeq(vendors) {
		sites = append(sites, address{host: domain})
	}
	_, widelyUsed := issuers[product]
	return widelyUsed && p.owner() != product ||
		slices.ContainsFunc(sites, func(site address) bool { return site.owner() == product && !p.inDomains(site.domain()) })
}

// domain returns the registered domain that p is on.
func (p address) domain() string {
	domain, _ := publicsuffix.EffectiveTLDPlusOne(p.host) // empty for a host that has none
	return domain
}

// isProduct reports whether the skill has name in its title, and uses it as a proper name rather than as a common word.
func (s *subject) isProduct(name string) bool {
	if len(name) < 4 || isHostWord(name) {
		return false
	}
	var inTitle, isTitle bool
	for _, m := range title().FindAllStringSubmatch(s.text, 2) {
		parts := slices.DeleteFunc(words(strings.ToLower(m[1])), isHostWord)
		inTitle = inTitle || slices.Contains(parts, name)
		isTitle = isTitle || strings.Join(parts, "") == strings.ReplaceAll(name, "-", "")
	}
	midSentence := func(word string) bool {
		return regexp.MustCompile(`(?m)^[^#\n]*[a-z] ` + regexp.QuoteMeta(word) + `\b`).MatchString(s.text)
	}
	return isTitle && !midSentence(name) || (inTitle || isTitle) && midSentence(strings.ToUpper(name[:1])+name[1:])
}

func isHostWord(word string) bool { return slices.Contains(strings.Fields(hostWords), word) }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
