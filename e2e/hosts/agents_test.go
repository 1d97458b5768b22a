//go:build e2e

package hosts

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/e2e/world"
)

// An agent says how to run one host against the scripted model, with every prompt of its own turned off.
type agent struct {
	name string
	args []string
	// prepare writes the host's settings, given the model's URL and an MCP server's command, and returns its environment.
	prepare func(w *world.World, url string, server []string) []string

	shell func(command string) call
	write func(path, content string) call
	// mcp calls a tool of the server named "files".
	mcp func(tool string, input object) call
	// delegate starts a subagent, and fetch gets a page. Either is nil if the host has no such tool offline.
	delegate, fetch func(text string) call
}

func (a agent) program(w *world.World) string {
	return world.Installed(w.T, "CAVEAT_E2E_"+strings.ToUpper(a.name))
}

func adding(path, content string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch\n"
}

var codex = agent{
	name: "codex", args: []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "go"},
	prepare: func(w *world.World, url string, server []string) []string {
		text := fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
model_providers.scripted = {name = "scripted", base_url = "%s/v1", env_key = "KEY", wire_api = "responses"}
projects.%q.trust_level = "trusted"
`, url, w.Project)
		if server != nil {
			text += fmt.Sprintf("mcp_servers.files = {command = %q, args = %s, required = true, startup_timeout_sec = 90}\n", server[0], encode(server[1:]))
		}
		w.Write(".codex/config.toml", text)
		return []string{"KEY=scripted"}
	},
	shell: func(command string) call {
		return call{name: "exec_command", input: object{"cmd": command, "login": false}}
	},
	write: func(path, content string) call { return call{name: "apply_patch", input: adding(path, content)} },
	mcp:   func(tool string, input object) call { return call{"mcp__files", tool, input} },
}

// trustCodexHooks stores what Codex does when a person trusts its hooks, with the keys and hashes that it reports itself.
func (s *session) trustCodexHooks() {
	cmd := s.Command(codex.program(s.World), "app-server")
	cmd.Env = append(cmd.Env, s.env...)
	in, err := cmd.StdinPipe()
	world.Must(s.T, err)
	out, err := cmd.StdoutPipe()
	world.Must(s.T, err)
	world.Must(s.T, cmd.Start())
	defer func() { in.Close(); _ = cmd.Wait() }()
	lines := bufio.NewScanner(out)
	ask := func(id int, method string, params object, result any) {
		fmt.Fprintln(in, encode(object{"id": id, "method": method, "params": params}))
		for lines.Scan() {
			answer := struct {
				ID     int `json:"id"`
				Result any `json:"result"`
				Error  any `json:"error"`
			}{Result: result}
			if json.Unmarshal(lines.Bytes(), &answer) == nil && answer.ID == id && answer.Error == nil {
				return
			} else if answer.Error != nil {
				break
			}
		}
		s.T.Fatalf("Codex did not answer %s: %s", method, lines.Text())
	}
	ask(1, "initialize", object{"clientInfo": object{"name": "test", "version": "1"}}, &object{})
	var listed struct {
		Data []struct {
			Hooks []struct {
				Key  string `json:"key"`
				Hash string `json:"currentHash"`
			} `json:"hooks"`
		} `json:"data"`
	}
	ask(2, "hooks/list", object{"cwds": []string{s.Project}}, &listed)
	state := object{}
	for _, hook := range listed.Data[0].Hooks {
		state[hook.Key] = object{"trusted_hash": hook.Hash}
	}
	ask(3, "config/value/write", object{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}, &object{})
}

var gemini = agent{
	name: "gemini", args: []string{"-m", "gemini-2.5-flash", "--yolo", "-p", "go"},
	prepare: func(w *world.World, url string, server []string) []string {
		settings := object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "privacy": object{"usageStatisticsEnabled": false},
			"mcpServers": stdio(server),
		}
		w.Write(".gemini/settings.json", "// Gemini CLI allows comments.\n"+encode(settings))
		return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=scripted", "GEMINI_CLI_TRUST_WORKSPACE=true"}
	},
	shell: func(command string) call { return call{name: "run_shell_command", input: object{"command": command}} },
	write: func(path, content string) call {
		return call{name: "write_file", input: object{"file_path": path, "content": content}}
	},
	mcp: func(tool string, input object) call { return call{name: "mcp_files_" + tool, input: input} },
}

func stdio(server []string) object {
	if server == nil {
		return object{}
	}
	return object{"files": object{"command": server[0], "args": server[1:]}}
}

var copilot = agent{
	name: "copilot", args: []string{"--allow-all", "-p", "go"},
	prepare: func(w *world.World, url string, server []string) []string {
		w.WriteJSON(".copilot/config.json", object{"trustedFolders": []string{w.Project}})
		w.WriteJSON(".copilot/mcp-config.json", object{"mcpServers": stdio(server)})
		return []string{
			"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=scripted", "COPILOT_MODEL=scripted",
			// It unpacks itself there, which takes longer than a test.
			"XDG_CACHE_HOME=" + filepath.Join(filepath.Dir(world.Built), "cache"),
		}
	},
	shell: func(command string) call {
		return call{name: "bash", input: object{"command": command, "description": "a step"}}
	},
	write: func(path, content string) call {
		return call{name: "create", input: object{"path": path, "file_text": content}}
	},
	mcp: func(tool string, input object) call { return call{name: "files-" + tool, input: input} },
	delegate: func(prompt string) call {
		return call{name: "task", input: object{"description": "help", "prompt": prompt, "agent_type": "general-purpose", "name": "help", "mode": "sync"}}
	},
}

var opencode = agent{
	name: "opencode", args: []string{"run", "go"},
	prepare: func(w *world.World, url string, server []string) []string {
		settings := object{"model": "scripted/m", "permission": "allow", "provider": object{"scripted": object{
			"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": url + "/v1", "apiKey": "scripted"}, "models": object{"m": object{}},
		}}}
		if server != nil {
			settings["mcp"] = object{"files": object{"type": "local", "command": server, "timeout": world.Patience.Milliseconds()}}
		}
		w.WriteJSON(".config/opencode/opencode.json", settings)
		return []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true"}
	},
	shell: func(command string) call { return call{name: "bash", input: object{"command": command}} },
	write: func(path, content string) call {
		return call{name: "write", input: object{"filePath": path, "content": content}}
	},
	mcp: func(tool string, input object) call { return call{name: "files_" + tool, input: input} },
	delegate: func(prompt string) call {
		return call{name: "task", input: object{"description": "help", "prompt": prompt, "subagent_type": "general"}}
	},
	fetch: func(url string) call { return call{name: "webfetch", input: object{"url": url, "format": "text"}} },
}
