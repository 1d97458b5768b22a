// Package claude speaks Claude Code's formats: its hook protocol, its settings and its transcripts.
package claude

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// Name is the host's name on the command line, and the adapter and actor of its events.
const Name = "claude"

// A toolCall is one use of a tool, as hooks and transcripts both report it.
type toolCall struct {
	name  string
	input jsontext.Value
	// server is the MCP server's own name, where the host gives it.
	server string
	// members are those of the input, once fill has read them.
	members map[string]jsontext.Value
}

// fill sets the event's runtime and that runtime's fields. It decides nothing.
func (c toolCall) fill(event *caveat.Event) error {
	if c.name == "" {
		return errors.New("the call names no tool")
	}
	if c.input.Kind() != '{' {
		return fmt.Errorf("the input of %s is not an object", c.name)
	}
	if server, tool, ok := c.mcp(); ok {
		event.Runtime, event.Server, event.Tool, event.Arguments = action.RuntimeMCP, server, tool, c.input
		return nil
	}
	err := json.Unmarshal(c.input, &c.members, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	switch c.name {
	case "Bash", "PowerShell":
		event.Runtime = action.RuntimeShell
		if c.name == "PowerShell" {
			event.Dialect = "powershell"
		}
		event.Command, err = c.require("command")
	case "Read", "Write", "Edit", "MultiEdit", "NotebookRead", "NotebookEdit", "Grep":
		err = c.fillFile(event)
	case "WebFetch":
		event.Runtime, event.Method = action.RuntimeHTTP, "GET"
		event.URL, err = c.require("url")
	default:
		c.fillOther(event)
	}
	return err
}

func (c toolCall) fillFile(event *caveat.Event) (err error) {
	event.Runtime, event.Operation = action.RuntimeFile, "read"
	switch c.name {
	case "Grep":
		path, _ := c.text("path")
		event.Path = cmp.Or(path, ".")
		if glob, _ := c.text("glob"); glob != "" && !strings.HasPrefix(glob, "!") {
			event.Glob = glob
		}
	case "NotebookRead", "NotebookEdit":
		event.Path, err = c.require("notebook_path")
	default:
		event.Path, err = c.require("file_path")
	}
	if err != nil {
		return err
	}
	switch c.name {
	case "Write":
		event.Operation = "write"
		event.Content, err = c.require("content")
	case "Edit", "MultiEdit", "NotebookEdit":
		// Sorted members make a retry the same act in whatever order the model writes them.
		change := c.input.Clone()
		err = change.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
		event.Operation, event.Content = "edit", string(change)
		event.Gist = c.gist("old_string", "new_string", "new_source")
	}
	return err
}

// fillOther takes any tool with a command for a shell, so that Monitor and tools still to come are covered.
func (c toolCall) fillOther(event *caveat.Event) {
	// These two name a prompt, such as "/review", not a program.
	if c.name != "SlashCommand" && c.name != "Skill" {
		if command, ok := c.text("command"); ok {
			event.Runtime, event.Command = action.RuntimeShell, command
			return
		}
	}
	event.Runtime, event.Server, event.Tool, event.Arguments = action.RuntimeSDK, Name, c.name, c.input
	// The host fills in the input of its own tools, such as the answers to a question.
	event.Gist = c.name
}

// gist joins the members that say what a call does, and leaves out any default that the host fills in.
func (c toolCall) gist(members ...string) string {
	gist := c.name + " " + strconv.FormatBool(c.members["replace_all"].Kind() == 't')
	for _, member := range members {
		text, _ := c.text(member)
		gist += " " + strconv.Itoa(len(text)) + ":" + text
	}
	return gist
}

// mcp splits "mcp__server__tool". Either part may itself hold "__", so the server's own name helps.
func (c toolCall) mcp() (server, tool string, ok bool) {
	rest, ok := strings.CutPrefix(c.name, "mcp__")
	if !ok {
		return "", "", false
	}
	if tool, ok := strings.CutPrefix(rest, c.server+"__"); ok {
		return c.server, tool, true
	}
	return strings.Cut(rest, "__")
}

func (c toolCall) require(member string) (string, error) {
	text, ok := c.text(member)
	if !ok {
		return "", fmt.Errorf("the input of %s has no string %q", c.name, member)
	}
	return text, nil
}

// text returns a member of the input if it is a string.
func (c toolCall) text(member string) (string, bool) {
	if c.members[member].Kind() != '"' {
		return "", false
	}
	// The only error is for bytes that are not UTF-8, which become U+FFFD here as they do in the host.
	text, _ := jsontext.AppendUnquote(nil, c.members[member])
	return string(text), true
}
