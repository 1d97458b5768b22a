package tool

import (
	"strings"
	"unicode"
)

// evaluate judges code that a tool runs in a page, or against the browser.
func (p *page) evaluate() {
	code := p.args.Values("function code script expression js javascript text")
	if len(code) == 0 {
		p.c.Unreadable("runs code that caveat does not see in the page" + p.where())
	}
	for _, each := range code {
		p.run(each)
	}
}

// run lets code pass only if it evidently just looks, since code can press any control.
func (p *page) run(code string) {
	if onlyLooks(code) {
		p.c.Unseen(p.place, "runs code that seems only to look at the page"+p.where())
		return
	}
	p.doing = "runs code that names a control" + p.where()
	quoted := strings.FieldsFunc(" "+code, func(r rune) bool { return r == '"' || r == '\'' })
	for i := 1; i < min(len(quoted), maxQuoted) && strings.Contains(code, "click"); i += 2 {
		if text := quoted[i]; text != "click" {
			p.byLabel(strings.TrimPrefix(text, "text="))
		}
	}
	p.c.Unreadable("runs code that could click, submit or send anything in the page" + p.where())
}

// maxQuoted bounds the strings in code that are tried as labels.
const maxQuoted = 64

// onlyLooks reports whether code calls only functions that read, names nothing that acts, and sets no property.
func onlyLooks(code string) bool {
	isName := func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	tight := strings.Join(strings.Fields(code), "")
	for _, sign := range [...]string{"](", "?.(", "]?.", `\u`, `\x`, "]`", ")`", "/*", `"+"`, "'+'"} {
		if strings.Contains(tight, sign) {
			return false
		}
	}
	for rest := code; ; {
		start := strings.IndexFunc(rest, isName)
		if start < 0 {
			return !strings.Contains(strings.ReplaceAll(tight, "]==", ""), "]=")
		}
		property := strings.HasSuffix(strings.TrimSpace(rest[:start]), ".")
		end := len(rest) - len(strings.TrimLeftFunc(rest[start:], isName))
		name := strings.ToLower(rest[start:end])
		rest = rest[end:]
		next := strings.TrimSpace(rest[:min(len(rest), 80)])
		assigned := strings.HasPrefix(strings.TrimLeft(next, "+|&?"), "=") && !strings.HasPrefix(next, "==") && !strings.HasPrefix(next, "=>")
		called := strings.HasPrefix(next, "(") || next == "" && strings.TrimSpace(rest) != ""
		reader := strings.HasPrefix(name, "get") || strings.HasPrefix(name, "is") || strings.HasPrefix(name, "waitfor") || lists().Has("reads", name)
		if lists().Has("acts", name) || assigned && (property && !strings.HasPrefix(name, "scroll") || name == "location") || called && !reader {
			return false
		}
	}
}
