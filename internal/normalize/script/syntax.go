package script

// A syntax is what tells one language from another, for the lexer and the evaluator.
// Its lists are separated by spaces, and searched with [listed].
type syntax struct {
	language Language
	// comments start a comment that runs to the end of the line.
	comments []string
	// blockComment opens and closes a longer one.
	blockComment [2]string
	// sigils start the name of a variable.
	sigils string
	// embed opens code inside a string that interpolates.
	embed string
	// plainSingles is set where '...' neither interpolates nor has escapes, and "..." does both.
	plainSingles bool
	// lines is set where a newline ends a statement.
	lines bool
	// patterns is set where /.../ is a regular expression.
	patterns bool
	// heredoc opens a here-document.
	heredoc string
	// bareCalls is set where a call needs no parentheses.
	bareCalls bool
	// members select from a module or an object, joins put strings together, and pairs give a value its key.
	members, joins, pairs string
	// keywords are the names that never stand for a value or a call.
	keywords string
}

func syntaxOf(language Language) *syntax {
	switch language {
	case Python:
		return &syntax{
			language: language, comments: []string{"#"}, embed: "{", lines: true, members: ".", joins: "+", pairs: ":",
			keywords: "and as assert async await class def del elif else except finally for from global if import in is " +
				"lambda not or pass raise return try while with yield",
		}
	case JavaScript:
		return &syntax{
			language: language, comments: []string{"//", "#!"}, blockComment: [2]string{"/*", "*/"}, embed: "${",
			lines: true, patterns: true, members: ". ?.", joins: "+", pairs: ":",
			keywords: "as async await case catch class const delete do else export finally for function if import in " +
				"instanceof let new of return satisfies switch throw try typeof var void while yield",
		}
	case Perl:
		return &syntax{
			language: language, comments: []string{"#"}, blockComment: [2]string{"\n=", "\n=cut"}, sigils: "$@", embed: "@{",
			plainSingles: true, patterns: true, heredoc: "<<", bareCalls: true, members: "-> ::", joins: ".", pairs: "=>",
			keywords: "and cmp else elsif eq for foreach ge gt if le local lt my ne not or our return sub unless until use while x",
		}
	case Ruby:
		return &syntax{
			language: language, comments: []string{"#"}, blockComment: [2]string{"\n=begin", "\n=end"}, sigils: "$@", embed: "#{",
			plainSingles: true, lines: true, patterns: true, heredoc: "<<", bareCalls: true,
			members: ". :: &.", joins: "+ <<", pairs: ": =>",
			keywords: "and begin case class def else elsif ensure for if in module not or rescue return then unless until when while yield",
		}
	case PHP:
		return &syntax{
			language: language, comments: []string{"//", "#"}, blockComment: [2]string{"/*", "*/"}, sigils: "$", embed: "{$",
			plainSingles: true, heredoc: "<<<", bareCalls: true, members: "-> :: ?->", joins: ".", pairs: "=> :",
			keywords: "and as case catch class const else elseif fn for foreach function if new or private protected public " +
				"return static switch throw try while",
		}
	case Awk:
		return &syntax{
			language: language, comments: []string{"#"}, sigils: "$", lines: true, patterns: true,
			keywords: "BEGIN END delete do else for func function getline if in print printf return while",
		}
	default:
		return &syntax{
			language: language, comments: []string{"--", "#"}, blockComment: [2]string{"(*", "*)"},
			lines: true, bareCalls: true, joins: "&", keywords: "as else end if in repeat return set tell then to with",
		}
	}
}
