package tool

import (
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// bookkeeping reports whether a call is to one of a coding agent's own tools that only look, plan or talk.
// What a subagent then does is judged call by call.
func bookkeeping(event *action.Event) bool {
	return event.Runtime == action.RuntimeSDK && word.Listed(ownTools(event.Server), event.Tool)
}

func ownTools(agent string) string {
	switch agent {
	case "claude":
		return `Agent Task AskUserQuestion EnterPlanMode ExitPlanMode Glob LS LSP Skill SlashCommand ToolSearch WebSearch TodoRead
			TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash SendMessage TeamCreate
			TeamDelete EnterWorktree ListMcpResourcesTool ReadMcpResourceTool CronList CronDelete StructuredOutput ScheduleWakeup
			ReportFindings ReadNotifications ProposeGoal RefreshMcpTools`
	case "codex":
		return `update_plan tool_search request_user_input list_agent_models Agent spawn_agent send_input send_message followup_task
			wait wait_agent list_agents resume_agent close_agent list_mcp_resources list_mcp_resource_templates read_mcp_resource`
	case "gemini":
		return `glob list_directory google_web_search write_todos update_topic enter_plan_mode exit_plan_mode ask_user activate_skill
			invoke_agent complete_task get_internal_docs list_background_processes read_background_output list_mcp_resources
			read_mcp_resource tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency
			tracker_visualize`
	case "copilot":
		// Its SQL reaches only the session's own to-do list and history.
		return `glob Glob task skill Skill read_bash stop_bash list_bash read_powershell stop_powershell list_powershell read_agent
			write_agent list_agents sql session_store_sql report_intent update_todo TodoWrite ask_user AskUserQuestion exit_plan_mode
			task_complete web_search WebSearch fetch_copilot_cli_documentation`
	case "opencode":
		return "glob list lsp task skill question todoread todowrite websearch codesearch plan_enter plan_exit invalid"
	case "cursor":
		return "Glob List LS Task TodoWrite ReadLints SemanticSearch WebSearch AskQuestion SwitchMode CreatePlan Await"
	}
	return ""
}
