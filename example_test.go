package caveat_test

import (
	"fmt"
	"log"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
)

// Check a call before it runs, and report how it ended.
func Example() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	gate, err := caveat.Open(caveat.Options{Home: home, Dir: home + "/.caveat"}) // Options{} is the user's own gate
	if err != nil {
		log.Panic(err)
	}

	for i, tool := range []string{"stripe.refunds.list", "stripe.refunds.create"} {
		call := caveat.Event{
			Runtime: action.RuntimeSDK, Tool: tool, Arguments: []byte(`{"charge": "ch_1"}`), Session: "billing", ID: fmt.Sprint(i),
		}
		verdict := gate.Check(call)
		if !verdict.Decision.Proceeds() {
			// verdict.Reason and verdict.Advice are for the model. The advice names verdict.Approval.
			fmt.Println(tool, "is held as a", verdict.Act.Actions[0].Category)
			continue
		}
		fmt.Println(tool, "runs")
		gate.Check(caveat.Event{Kind: action.KindResult, Session: call.Session, ID: call.ID, Output: jsontext.Value(`[]`)})
	}
	// Output:
	// stripe.refunds.list runs
	// stripe.refunds.create is held as a payment
}

// One act has one effect key, however it is done.
func ExampleGate_Explain() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	gate, err := caveat.Open(caveat.Options{Home: home, Dir: home + "/.caveat", ReadOnly: true})
	if err != nil {
		log.Panic(err)
	}

	command := gate.Explain(caveat.Event{Runtime: action.RuntimeShell, Command: "gh pr merge 12 --squash --repo acme/shop"})
	request := gate.Explain(caveat.Event{Runtime: action.RuntimeHTTP, Method: "PUT", URL: "https://api.github.com/repos/acme/shop/pulls/12/merge"})
	fmt.Println(command.Decision, request.Decision, command.EffectKey == request.EffectKey)
	// Output: ask ask true
}
