package guard

import "strings"

// Mask is what stands in the place of a secret.
const Mask = redacted

// Secrets finds and masks the secrets of one home: the values that it is configured with, and
// whatever has a known shape. The zero value knows the shapes only.
type Secrets struct{ values []string }

// NewSecrets returns the secrets of a home that is configured with values, longest first.
func NewSecrets(values []string) *Secrets { return &Secrets{values} }

// Values returns the configured values, longest first.
func (s *Secrets) Values() []string { return s.values }

// Mask replaces each secret in text by [Mask].
func (s *Secrets) Mask(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return Redact(text)
}

// MaskCount is [Secrets.Mask], and also says how many secrets it replaced.
func (s *Secrets) MaskCount(text string) (string, int) {
	masked := s.Mask(text)
	return masked, strings.Count(masked, Mask) - strings.Count(text, Mask)
}

// Holds reports whether text holds a secret.
func (s *Secrets) Holds(text string) bool { return s.Mask(text) != text }
