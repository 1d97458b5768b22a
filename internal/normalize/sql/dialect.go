// Package sql says what the statements in a piece of SQL would do. It reads tokens and builds no
// tree, so it copes with any vendor's grammar. It does no I/O.
package sql

import "slices"

// A Dialect is the way one database and its client split text into tokens.
type Dialect struct {
	Name     string
	features feature
	// commands are the characters that start one of the client's own commands.
	commands string
}

type feature uint

const (
	backslashEscapes feature = 1 << iota // in every string, and not only in E'...'
	escapeStrings                        // E'...'
	dollarQuotes
	tripleQuotes
	backticks
	brackets
	nestedComments
	hashComments
	slashComments
	mysqlComments // "--" needs a space after it, and /*! ... */ is run
	noSemicolons  // a statement can follow another directly
	foldsNames    // unquoted names ignore case
	embedded      // the database runs in the client, so its files are this machine's
)

var dialects = []Dialect{
	{"postgres", escapeStrings | dollarQuotes | nestedComments | foldsNames, `\`},
	{"mysql", backslashEscapes | backticks | hashComments | mysqlComments, `\`},
	{"sqlite", backticks | brackets | foldsNames | embedded, "."},
	{"duckdb", escapeStrings | dollarQuotes | nestedComments | embedded, "."},
	{"sqlserver", brackets | nestedComments | noSemicolons, ":!"},
	{"clickhouse", backslashEscapes | backticks | dollarQuotes | nestedComments | hashComments, ""},
	{"cassandra", dollarQuotes | slashComments | foldsNames, ""},
	{"snowflake", backslashEscapes | dollarQuotes | slashComments | foldsNames, "!"},
	{"bigquery", backslashEscapes | tripleQuotes | backticks | hashComments, ""},
}

// Named returns the dialect of that name. Any other name gets standard SQL.
func Named(name string) Dialect {
	if i := slices.IndexFunc(dialects, func(d Dialect) bool { return d.Name == name }); i >= 0 {
		return dialects[i]
	}
	return Dialect{Name: name}
}

// Embedded reports whether the database is a file that the client opens itself.
func (d Dialect) Embedded() bool { return d.has(embedded) }

func (d Dialect) has(f feature) bool { return d.features&f != 0 }
