package guess

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"

	"github.com/caveat-gate/caveat/action"
)

// words has one list to a line. The first lists are verbs that are enough for a question, by category.
//
//	noun        verbs that also name a thing, as in "release list"
//	remove      verbs that delete, but are also how packages and list entries go
//	forceful    verbs that matter when forced, aimed at something precious, or in production
//	precious    things that a forceful verb must not be applied to lightly
//	identity    things that give access, once a verb in admit makes them
//	minted      things that give access once they are created
//	secret      things that a verb in reveal must not show
//	operator    words in the names of programs that run live systems
//	message     things that reach other people when sent
//	change      verbs that matter in production
//	read        verbs that only look, or build
//	flag        verbs that also act as options, such as --delete and --delete-disk
//	lettered    those flags that usually have a one-letter form
//	manifest    options that name what is applied
//	production  names of the real environment
//	force       options that skip a safety check
//	harmless    options that ask for help or a dry run
//	names       options whose value is a name, and so no verb
//	uses        options that hand a program a credential to use, not to show
//	launcher    verbs that run another command
//	script      options whose value is shell text
//	command     programs that are recognised when wrapped
//
//go:embed words.txt
var words string

// listed reports whether a word is in the named list.
func listed(list, word string) bool {
	_, line, _ := strings.Cut(words, "\n"+list+":")
	line, _, _ = strings.Cut(line, ";")
	return word != "" && !strings.Contains(word, " ") && strings.Contains(line, " "+word+" ")
}

// among reports whether any of the words is in the named list.
func among(list string, words []string) bool {
	return slices.ContainsFunc(words, func(each string) bool { return listed(list, each) })
}

// categoryOf returns the category of a verb that is enough for a question, or "".
func categoryOf(verb string) action.Category {
	strong, _, _ := strings.Cut(words, "\nnoun:")
	at := strings.Index(strong, " "+verb+" ")
	if at < 0 {
		return ""
	}
	category, _, _ := strings.Cut(strong[strings.LastIndexByte(strong[:at], '\n')+1:], ":")
	return action.Category(category)
}

// parts splits a subcommand such as "db:drop", "delete-user" or "deleteUser" into lower-case words.
// Prose, paths and file names have none.
func parts(arg string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range arg {
		switch {
		case r == '-' || r == '_' || r == ':':
			spaced.WriteByte(' ')
		case r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return nil
		case unicode.IsUpper(r) && unicode.IsLower(previous):
			spaced.WriteString(" " + string(unicode.ToLower(r)))
		default:
			spaced.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Fields(spaced.String())
}
