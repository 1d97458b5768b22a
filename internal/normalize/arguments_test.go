package normalize_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestAHeldCallShowsItsArgumentsAndNoSecret(t *testing.T) {
	p := gatetest.New(t)
	for _, c := range []struct{ tool, arguments, shown string }{
		{"create_refund", `{"charge":"ch_1","amount":9007199254740993,"metadata":{"why":"late"}}`, "charge=ch_1 amount=9007199254740993 metadata.why=late"},
		{"create_refund", `"{\"amount\":500}"`, "amount=500"},
		{"send_email", `{"to":["a@example.com","b@example.com"],"body":"Hi"}`, "to=a@example.com to=b@example.com body=Hi"},
		{"send_email", `{"to":"a@example.com","body":"HUSH\nand more","attachments":[{"content":"HUSH"}]}`, "body=(13 bytes)"},
		{"send_email", `{"to":"a@example.com","subject":"ghp_HUSH56789012345678901234567890123456"}`, "to=a@example.com"},
		{"deploy_service", `{"name":"web","env":{"A":"HUSH"},"dbPassword":"HUSH","password_hint":"HUSH","vars":[{"value":"HUSH"}],"body":"HUSH"}`, "name=web"},
		{"deploy_service", `{"hosts":[` + strings.Repeat(`"a",`, 100) + `"HUSH"]}`, "‹more"},
		{"search_orders", `{"customer":"HUSH"}`, "search_orders"},
	} {
		v := p.Gate.Explain(caveat.Event{Runtime: action.RuntimeSDK, Cwd: p.Project, Tool: c.tool, Arguments: jsontext.Value(c.arguments)})
		if got := v.Command(); !strings.Contains(got, c.shown) || strings.Contains(got, "HUSH") {
			t.Errorf("%s %.80s is shown as %s", c.tool, c.arguments, got)
		}
	}
}

func TestAQuestionAboutMoneySaysHowMuch(t *testing.T) {
	v := gatetest.New(t).Explain("curl https://api.stripe.com/v1/refunds -d charge=ch_1 -d amount=750")
	if !strings.Contains(v.Reason, "amount: 750") {
		t.Error(v.Reason)
	}
}
