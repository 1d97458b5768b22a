package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caveat-gate/caveat/internal/adapter/plan"
)

func (a *app) agentCommand() *cobra.Command {
	var tools bool
	cmd := a.withPlan(&cobra.Command{
		Use:   "agent 'PROMPT'",
		Short: "Have a model plan a request, and run the plan on your MCP servers",
		Long: `Agent has a model write a plan from your request alone, and runs it as caveat run does. The model
never sees what the tools return, so text in a mail or on a page cannot choose what happens.
At a terminal, you are asked about a call that policy denies. Elsewhere a denial ends the run.`,
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, command *plan.Command, args []string) (int, error) {
		prompt := strings.Join(args, "")
		if tools {
			return command.Tools(ctx)
		}
		if strings.TrimSpace(prompt) == "" && command.Replay == "" {
			return 0, errors.New("say what to do, as in caveat agent 'Summarise notes.txt'")
		}
		return command.Do(ctx, prompt)
	})
	cmd.Flags().BoolVar(&tools, "tools", false, "print the tools as the planner sees them, and run nothing")
	return cmd
}
