package sql

import "strings"

// openings pair the word that starts a statement with those of which one follows soon after.
const openings = `delete: from
insert: into overwrite ignore
replace: into
merge: into
update: set
drop: table database schema index view user role function trigger type extension sequence owned
truncate: table
alter: table database schema index view user role system
create: table database schema index view user role function trigger or unique extension
grant: on to
revoke: on from
select: from
with: as
copy: to from
`

// Resembles reports whether text reads as an SQL statement, and not as words to search for.
func Resembles(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n(;")
	if strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*") {
		return true
	}
	first, rest, several := strings.Cut(text, ";")
	words := strings.Fields(strings.ToLower(first[:min(len(first), 256)]))
	if len(words) == 0 {
		return false
	}
	if several && Among(words[0], "begin start set use select") && strings.TrimSpace(rest) != "" || words[0] == "truncate" && len(words) == 2 {
		return true
	}
	_, line, _ := strings.Cut("\n"+openings, "\n"+words[0]+":")
	line, _, _ = strings.Cut(line, "\n")
	if !Among(words[0], "update grant revoke select with copy") {
		words = words[:min(len(words), 2)]
	}
	for _, each := range words[1:] {
		if Among(each, line) {
			return true
		}
	}
	return false
}
