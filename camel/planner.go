package camel

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/caveat-gate/caveat/camel/internal/interp"
	"github.com/caveat-gate/caveat/camel/label"
	"github.com/caveat-gate/caveat/camel/model"
)

const (
	// attempts bounds the plans for one request, and the answers to one query.
	attempts = 10
	// emptyReplies is how often a planner that says nothing is asked.
	emptyReplies = 5
)

//go:embed planner.md
var instructions string

// Do has the planner write a plan for a request, and runs it. If a plan fails, the planner is asked for another,
// up to ten in all. It sees the request, the tools' signatures, its own plans and how they failed: never a tool's
// result, a variable or printed text. The errors are those of [Agent.Run].
func (a *Agent) Do(ctx context.Context, prompt string) (result Result, err error) {
	if a.options.Planner == nil {
		return result, errors.New("there is no model to plan with")
	}
	a.said.WriteString(prompt + "\n")
	a.notePrompt(prompt)
	request := model.Request{
		System:   instructions + interp.Rules + "\nThese are defined for you:\n\n```python\n" + a.Signatures() + "```\n",
		Messages: []model.Message{{Role: model.User, Content: prompt}},
	}
	var failure *interp.Error
	for range attempts {
		reply, err := a.plan(ctx, request)
		if err != nil {
			return result, errors.Join(err, lastFailure(failure))
		}
		failure = &interp.Error{Type: "SyntaxError", Message: "a reply must hold exactly one fenced block of code"}
		before := a.started
		if code, ok := CodeIn(reply); ok {
			if result, err = a.run(ctx, code); !errors.As(err, &failure) {
				return result, err
			}
		}
		request.Messages = append(request.Messages,
			model.Message{Role: model.Assistant, Content: reply}, model.Message{Role: model.User, Content: feedback(*failure, a.started > before)})
	}
	return result, errors.Join(fmt.Errorf("none of %d plans ran to its end; try a narrower request", attempts), lastFailure(failure))
}

func lastFailure(failure *interp.Error) error {
	if failure == nil {
		return nil
	}
	return fmt.Errorf("the last plan failed at %w", failure)
}

func (a *Agent) plan(ctx context.Context, request model.Request) (string, error) {
	for range emptyReplies {
		if reply, err := a.options.Planner.Complete(ctx, request); err != nil || strings.TrimSpace(reply) != "" {
			return reply, err
		}
	}
	return "", fmt.Errorf("the planner gave %d empty replies; try another model", emptyReplies)
}

// feedback tells the planner how its plan failed.
func feedback(failure interp.Error, started bool) string {
	// What the planner reads it can write as a literal, which is public. So a private message is withheld too.
	if !failure.Label.Public() {
		failure.Label = label.Untrusted("")
	}
	advice := "None of it ran. Reply with the whole plan, corrected."
	if started {
		advice = "All before that has happened, and its variables and classes remain. Reply with a plan that goes on from there. " +
			"Do not repeat a call that changed something, or print anything twice."
	}
	if failure.Type == interp.NotEnoughInformation {
		advice += " Give query_ai_assistant more to go on, or look for the data another way."
	}
	return "The plan failed:\n\n" + failure.Redacted() + "\n\n" + advice
}

// CodeIn returns the code of a Markdown text that has exactly one fenced block.
func CodeIn(text string) (code string, ok bool) {
	var block strings.Builder
	var fence, indent string
	blocks := 0
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		ticks := bare[:len(bare)-len(strings.TrimLeft(bare, "`"))]
		switch {
		case fence == "" && len(ticks) >= 3 && !strings.Contains(bare[len(ticks):], "`"):
			fence, indent = ticks, line[:strings.IndexByte(line, '`')]
			blocks++
		case fence != "" && bare == ticks && len(ticks) >= len(fence):
			fence = ""
		case fence != "":
			block.WriteString(strings.TrimPrefix(line, indent))
		}
	}
	return block.String(), blocks == 1 && fence == ""
}
