package database

import (
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/sql"
)

// Via returns the code that a pack names, or nil.
func Via(name string) pack.Via {
	switch name {
	case "connect":
		return Connect
	case "connect-mysql":
		return connectMySQL
	case "connect-mongo":
		return connectMongo
	case "open":
		return Open
	case "project":
		return Project
	case "project-goose":
		return projectGoose
	case "sql":
		return SQL
	case "sql-hosted":
		return hostedSQL
	case "sql-tool":
		return toolSQL
	case "redis":
		return Redis
	case "mongo":
		return Mongo
	default:
		return nil
	}
}

// connectMySQL is Connect for clients that, given no host, take one from an option file.
func connectMySQL(in *pack.Invocation) {
	host := in.Var("host")
	if host == "" && in.Host == nil && !in.Parsed.Has("--no-defaults", "--socket") {
		for _, file := range append(in.Parsed.Values("--defaults-file", "--defaults-extra-file"), "~/.my.cnf") {
			in.Set("options", file)
			in.With = append(in.With, in.Expand("{@{options}#client.host} {@{options}#mysql.host}")...)
		}
		in.Set("options", "")
		in.With = append(in.With, in.Expand("service={--login-path|--defaults-group-suffix}")...)
	}
	in.With = append(in.With, host)
	Connect(in)
}

// connectMongo is Connect for a first operand that is a database, "host/database" or already a script.
func connectMongo(in *pack.Invocation) {
	if name := in.Var("database"); isScript(name) {
		in.Set("database", "")
	} else if strings.Contains(name, "/") {
		in.With = append(in.With, name)
	}
	Connect(in)
}

func isScript(operand string) bool {
	return strings.HasSuffix(operand, ".js") || strings.HasSuffix(operand, ".mongodb")
}

// projectGoose is Project for "goose DRIVER ADDRESS COMMAND", whose first two words can come from variables.
func projectGoose(in *pack.Invocation) {
	operands := in.Operands()
	switch {
	case len(operands) > 2 && sql.Among(operands[0], "sqlite sqlite3"):
		in.Set("url", "file:"+operands[1])
	case len(operands) > 2 && !sql.Among(operands[0], "create"):
		in.Set("url", operands[1])
	}
	Project(in)
}

// hostedSQL is SQL for a service's own client, whose first operand names the database.
func hostedSQL(in *pack.Invocation) {
	in.Set("server", strings.Join(in.Expand("{1|program}"), ""))
	if in.Holds("{1:loopback}") {
		in.Set("here", "true")
	}
	SQL(in)
}
