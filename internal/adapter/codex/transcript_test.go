package codex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestCalls(t *testing.T) {
	item := func(payload string) string {
		return `{"type":"response_item","payload":{"call_id":"c",` + payload + `}}`
	}
	function := func(name, arguments string) string {
		return item(`"type":"function_call","name":"` + name + `","arguments":` + strconv.Quote(arguments))
	}
	completed := func(text string) string {
		return `{"type":"event_msg","payload":{"type":"item_completed","item":` + text + `}}`
	}
	const patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n*** Move to: it's\n-x\n*** Delete File: c\n*** End Patch\n"
	patched := []string{"/w write a one", "/w edit b -x", `/w 'mv' '--' 'b' 'it'\''s'`, "/w 'rm' '--' 'c'"}
	for line, want := range map[string][]string{
		function("exec_command", `{"cmd":"ls","workdir":"sub"}`):           {"/w/sub ls"},
		function("shell_command", `{"command":"ls","workdir":"/x"}`):       {"/x ls"},
		function("shell", `{"command":["bash","-lc","ls | wc"]}`):          {"/w ls | wc"},
		function("shell", `{"command":["echo","a; b"]}`):                   {"/w 'echo' 'a; b'"},
		function("view_image", `{"path":"a.png"}`):                         {"/w read a.png"},
		function("mcp__notes__add", `{}`):                                  {"/w notes add {}"},
		function("update_plan", `{}`):                                      nil,
		function("exec_command", `{"cmd":`):                                {"error"},
		function("apply_patch", `{"input":`+strconv.Quote(patch)+`}`):      patched,
		item(`"type":"local_shell_call","action":{"command":["ls","-l"]}`): {"/w 'ls' '-l'"},

		item(`"type":"custom_tool_call","name":"apply_patch","input":` + strconv.Quote(patch)): patched,
		item(`"type":"function_call","namespace":"mcp__notes","name":"add","arguments":"{}"`):  {"/w notes add {}"},

		completed(`{"type":"CommandExecution","id":"n","command":["/bin/zsh","-lc","ls"],"cwd":"file:///a%20b"}`): {"/a b ls"},
		completed(`{"type":"CommandExecution","id":"earlier","command":["ls"]}`):                                  nil,
		completed(`{"type":"FileChange","id":"n","changes":{"/w/a":{"type":"delete"}}}`):                          {"/w 'rm' '--' '/w/a'"},
		completed(`{"type":"McpToolCall","id":"n","server":"notes","tool":"add","arguments":{}}`):                 {"/w notes add {}"},
	} {
		rollout := Transcript{requested: map[string]bool{"earlier": true}}
		var got []string
		for _, each := range []string{`{"type":"session_meta","payload":{"id":"s","cwd":"/w"}}`, line} {
			events, err := rollout.Calls([]byte(each))
			if err != nil {
				got = append(got, "error")
			}
			for _, e := range events {
				text := fmt.Sprintln(e.Cwd, e.Command, e.Operation, e.Path, e.Content, e.Server, e.Tool, string(e.Arguments))
				got = append(got, strings.Join(strings.Fields(text), " "))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}
