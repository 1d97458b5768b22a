// Package secret recognises keys, tokens and passwords in text, so that they can be kept out of
// receipts and messages. It goes by their shape and by what they are called, and so misses some.
package secret

import "strings"

// IsName reports whether a variable, option, header or field of this name holds a secret.
func IsName(name string) bool {
	name = strings.ToLower(strings.TrimLeft(name, "-_"))
	last := name[strings.LastIndexAny(name, "_-.")+1:]
	switch last {
	case "pass", "auth", "pat", "sig", "signature", "cookie", "authorization", "mnemonic", "dsn", "otp", "jwt", "bearer", "credential", "creds":
		return true
	case "pwd":
		return name != last
	case "key":
		return name != last && !hasAny(name, "public pub_ publishable cache sort partition primary foreign object s3 idempotency")
	case "base":
		return strings.HasSuffix(name, "key_base")
	}
	for ending := range strings.FieldsSeq("token secret password passwd passphrase apikey privatekey accesskey secretkey") {
		if strings.HasSuffix(last, ending) {
			return true
		}
	}
	return false
}

func hasAny(text, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// CouldBe reports whether a value is long enough to be worth hiding wherever it appears, and is no path.
func CouldBe(value string) bool {
	return len(value) >= 6 && !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "./")
}

// Within reports whether a file's text holds a secret.
func Within(text string) bool {
	if strings.Contains(text, "PRIVATE KEY") {
		return true
	}
	if strings.Contains(text, "-----BEGIN ") { // certificates and public keys
		return false
	}
	for start, end := range Find(text) {
		if end-start >= 6 {
			return true
		}
	}
	return false
}
