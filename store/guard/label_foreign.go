package guard

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The labels of the commonest languages that are not one word of ASCII. Each is the stem, in lower case, that its inflections share.
var (
	foreignPasswords = strings.Split("密码,密碼,口令,パスワード,暗証番号,비밀번호,비번,암호,парол,contraseña,mot de passe,hasło,şifre,lösenord,jelszó,"+
		"mật khẩu,kata sandi,كلمة المرور,كلمة مرور,كلمة السر,كلمة سر,رمز عبور,पासवर्ड,পাসওয়ার্ড,סיסמ,รหัสผ่าน,κωδικός", ",")
	foreignTokens = strings.Split("密钥,密鑰,秘钥,金鑰,令牌,トークン,キー,토큰,токен,ключ,clé,schlüssel", ",")
	foreignLabels = byFirstRune(slices.Concat(foreignPasswords, foreignTokens))
)

// copulas tie a label to its value, as "is" does.
const (
	copulas         = "is was to now ist lautet es est è é это є — – - → -> adalah là هي هو הוא היא är je"
	unspacedCopulas = "是为為成はが는은"
)

func byFirstRune(labels []string) map[rune][]string {
	index := map[rune][]string{}
	for _, label := range labels {
		first, _ := utf8.DecodeRuneInString(label)
		index[first] = append(index[first], label)
		if upper := unicode.ToUpper(first); upper != first {
			index[upper] = append(index[upper], label)
		}
	}
	return index
}

// foreignSecret finds the value that follows a label at i, if one of [foreignLabels] starts there.
func foreignSecret(text string, i int) secret {
	first, _ := utf8.DecodeRuneInString(text[i:])
	for _, label := range foreignLabels[first] {
		if !strings.EqualFold(ahead(text, i, len(label)), label) {
			continue
		}
		end := i + len(label)
		if !isUnspaced(first) {
			end += len(prefixWhile(ahead(text, end, 8), inWord))
		}
		if foreignPassword(label) {
			return valueOf(text, span{i, end}, "password", true)
		}
		return valueOf(text, span{i, end}, "key", false)
	}
	return secret{}
}

func foreignPassword(label string) bool {
	label = strings.ToLower(label)
	return hasLabel(label, passwordLabels) ||
		slices.ContainsFunc(foreignPasswords, func(stem string) bool { return strings.Contains(label, stem) })
}

// isUnspaced reports whether r belongs to writing that puts no space between a value and the next word.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && (unspaced(r) || unicode.Is(unicode.Thai, r) || 0x3000 <= r && r <= 0x30FF || 0xFF00 <= r && r <= 0xFF65)
}
