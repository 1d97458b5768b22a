package normalize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/git"
	"github.com/caveat-gate/caveat/internal/normalize/guess"
	"github.com/caveat-gate/caveat/internal/normalize/shell"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// hostTools are Claude Code's own tools that only look, plan or talk. What a subagent then does is judged call by call.
const hostTools = "Agent Task AskUserQuestion EnterPlanMode ExitPlanMode Glob LS LSP Skill SlashCommand ToolSearch WebSearch TodoRead " +
	"TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash SendMessage TeamCreate " +
	"TeamDelete EnterWorktree ListMcpResourcesTool ReadMcpResourceTool CronList CronDelete StructuredOutput ScheduleWakeup " +
	"ReportFindings ReadNotifications ProposeGoal RefreshMcpTools"

// tool judges a named tool by the shell command or path among its arguments, or else by the verbs in its name.
func (n *normalizer) tool() (action.Step, error) {
	event := n.event
	if event.Tool == "" {
		return action.Step{}, errors.New("a tool event needs a tool")
	}
	arguments := slices.Clone(event.Arguments)
	if len(arguments) > 0 {
		// Numbers keep their digits: as doubles, two large ones could become one.
		if err := arguments.Format(jsontext.ReorderRawObjects(true), jsontext.Multiline(false)); err != nil {
			return action.Step{}, fmt.Errorf("the arguments are not valid JSON: %w", err)
		}
	}
	step := n.step(event.Server, event.Tool, n.trace.Digest(string(arguments)))
	step.Dir = n.trace.Workspace
	c := n.call(cmp.Or(event.Server, event.Runtime))
	if event.Runtime == action.RuntimeSDK && event.Server == "claude" && word.Listed(hostTools, event.Tool) {
		c.Observe(event.Tool)
		return step, nil
	}
	if event.Runtime == action.RuntimeSDK && event.Server == "claude" && event.Tool == "Artifact" {
		c.Do(action.Action{Category: action.DataBoundary, Operation: "publish_artifact", Summary: "publishes a file as a page on claude.ai"})
	}
	var members map[string]any
	_ = json.Unmarshal(arguments, &members) // arguments that are no object hold no command or path
	verbs := nameWords(event.Tool)
	for _, name := range [...]string{"command", "cmd"} {
		if command, ok := members[name].(string); ok {
			step.Steps = append(step.Steps, shell.Run(n.trace, command, event.Cwd, n.program))
		}
	}
	for _, name := range [...]string{"path", "file_path", "source", "destination"} {
		if path, ok := members[name].(string); ok && path != "" {
			n.touch(verbs, path)
		}
	}
	commit(c, verbs, members)
	shell.Run(n.trace, "tool", event.Cwd, func(named *call.Call) {
		named.Program, named.Name, named.Args = event.Tool, event.Tool, verbs
		guess.Governance(named, verbs, slices.Sorted(maps.Keys(members)))
		guess.Tool(named)
	})
	n.trace.Partial("the tool " + event.Tool + " is judged only by its name and arguments")
	return step, nil
}

// commit judges a forge's tool that writes files straight to a protected branch, as the push that it is.
func commit(c *call.Call, verbs []string, members map[string]any) {
	owner, _ := members["owner"].(string)
	repo, _ := members["repo"].(string)
	branch, _ := members["branch"].(string)
	writes := slices.Contains(verbs, "push") || slices.Contains(verbs, "file") && (verbs[0] == "create" || verbs[0] == "delete")
	if !writes || owner == "" || repo == "" || branch != "" && !git.Protected(nil, branch) {
		return
	}
	place, branch := strings.ToLower("github.com/"+owner+"/"+repo), cmp.Or(branch, "main")
	c.Do(action.Action{
		Category: action.Deployment, System: "git", Operation: "push", Target: place + "#refs/heads/" + branch,
		Traits: []action.Trait{action.Protected}, Summary: "commits files straight to " + branch + " on " + place,
	})
}

// touch judges a path that a tool is given, by the verbs in the tool's name.
func (n *normalizer) touch(verbs []string, path string) {
	c := n.call("file")
	if strings.HasPrefix(path, "~/") {
		path = n.trace.Facts.Home + path[1:]
	}
	says := func(words ...string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return slices.Contains(words, verb) })
	}
	switch {
	case says("write", "create", "save"):
		files.Write(c, path, files.Author, "written by the tool")
	case says("edit", "move", "append", "replace", "delete", "remove"):
		files.Write(c, path, files.Edit, "")
	case says("read", "cat", "view"):
		files.Read(c, path)
	}
}

// nameWords splits create_refund, refunds.create and createRefund into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
