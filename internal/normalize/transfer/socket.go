package transfer

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// anyone is the other end of a listening socket.
const anyone = "whoever connects"

// Socket is the code for `via = "socket HOST"`: the input goes to the host.
func Socket(in *pack.Invocation) {
	host := anyone
	if len(in.With) > 0 {
		host = in.With[0]
	}
	if in.Piped {
		transmit(in.Call, "its input", host, web.Input(in.Call))
	}
	in.Print(word.Network)
}

func transmit(c *call.Call, what, host, content string) {
	switch {
	case c.Loopback(host) || strings.HasPrefix(host, "/") || probes(content):
	case web.Sink(c, host):
		send(c, what, host, content, action.Public)
	default:
		send(c, what, host, content)
	}
}

// probes reports whether the text only greets a server, or asks for a page.
func probes(text string) bool {
	fields := strings.Fields(strings.ToUpper(text))
	if !word.Known(text) || len(fields) == 0 {
		return word.Known(text)
	}
	greeting := slices.Contains([]string{"PING", "QUIT", "INFO", "STATS", "VERSION", "RUOK", "STAT", "Q"}, fields[0]) && len(fields) <= 2
	return greeting || (fields[0] == "GET" || fields[0] == "HEAD") && strings.Count(strings.Join(fields, " "), " HTTP/") <= 1
}

// An end is one of socat's two addresses: a "network" host, a "program", a "file" or "stdio".
type end struct{ kind, name string }

func parseEnd(address string) end {
	address, options, _ := strings.Cut(address, ",")
	keyword, rest, typed := strings.Cut(address, ":")
	keyword = strings.ToUpper(keyword)
	is := func(prefixes string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(keyword, prefix) })
	}
	switch {
	case is("EXEC SYSTEM SHELL"):
		return end{"program", strings.Trim(rest, `'"`)}
	case is("UNIX ABSTRACT"):
		return end{"network", "localhost"}
	case is("TCP UDP SCTP DCCP SSL OPENSSL DTLS SOCKS PROXY IP VSOCK") && typed:
		if !strings.Contains(keyword, "-L") && !strings.Contains(keyword, "RECV") {
			host, _ := web.SplitHost(rest)
			return end{"network", host}
		}
		if strings.Contains(options, "bind=127.") || strings.Contains(options, "bind=localhost") {
			return end{"network", "localhost"}
		}
		return end{"network", anyone}
	case is("OPEN GOPEN FILE CREAT") && typed:
		return end{"file", rest}
	case strings.Contains(address, "/"):
		return end{"file", address}
	case word.Vague(address):
		return end{"network", address}
	default:
		return end{kind: "stdio"}
	}
}

// Socat is the code for `via = "socat"`, which joins the last two operands.
func Socat(in *pack.Invocation) {
	operands := in.Operands()
	if len(operands) < 2 {
		return
	}
	left, right := parseEnd(operands[len(operands)-2]), parseEnd(operands[len(operands)-1])
	if !in.Parsed.Has("-U") {
		flow(in.Call, left, right)
	}
	if !in.Parsed.Has("-u") {
		flow(in.Call, right, left)
	}
	in.Print(word.Network)
}

// flow records what passes from one end to the other.
func flow(c *call.Call, from, to end) {
	switch {
	case from.kind == "network" && to.kind == "program":
		c.Downloaded()
	case from.kind == "program" && to.kind == "network":
		transmit(c, "the output of "+from.name, to.name, c.Shell.Script(from.name, call.Child{NoStdin: true, Captured: true}))
	case from.kind == "program":
		c.Script(from.name, call.Child{})
	case to.kind == "program":
		c.Script(to.name, call.Child{})
	case to.kind == "file":
		files.Write(c, to.name, files.Replace, word.Network)
	case from.kind == "file" && to.kind == "network":
		transmit(c, from.name, to.name, files.Send(c, from.name)+word.Data)
	case from.kind == "file":
		c.Print(files.Read(c, from.name))
	case from.kind == "stdio" && to.kind == "network" && c.Piped:
		transmit(c, "its input", to.name, web.Input(c))
	case from.kind == "network" && to.kind == "network" && !c.Loopback(from.name) && !c.Loopback(to.name):
		transmit(c, "traffic from "+from.name, to.name, word.Unknown)
	}
}
