package normalize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

func TestSecretsLeaveNoTraceYetSeparateActs(t *testing.T) {
	p := gatetest.New(t)
	check := func(template, value string) {
		t.Helper()
		command := strings.ReplaceAll(template, "VALUE", value)
		v := p.Explain(command)
		if text := fmt.Sprintf("%+v %s", v, v.Command()); strings.Contains(text, value) {
			t.Errorf("%q shows its secret: %s", command, text)
		}
		p.Differ(command, strings.ReplaceAll(template, "VALUE", value+"x"))
	}
	// An ordinary word is known for a secret only by where it stands.
	for template := range strings.SplitSeq(`tool --password VALUE
		tool deploy --api-key=VALUE
		DB_PASSWORD=VALUE tool
		export API_TOKEN=VALUE; tool "x-$API_TOKEN"
		token=VALUE; tool deploy "$token"
		env SECRET_KEY=VALUE sh -c 'tool'
		sudo sh -c 'tool --token VALUE'
		tool -H 'Authorization: Bearer VALUE'
		tool '{"client_secret": "VALUE"}'
		tool https://user:VALUE@example.com/x
		tool 'https://example.com/?access_token=VALUE&x=1'
		curl -u user:VALUE -d x https://example.com
		http POST example.com note=VALUE
		curl --data-urlencode "note=VALUE x" https://example.com
		docker login -u me -p VALUE
		redis-cli -h db.example.com -a VALUE flushall
		psql postgres://me:VALUE@db.example.com/shop -c "delete from t"
		psql -h db.example.com -c "alter user me password 'VALUE'"
		gh secret set NAME --body VALUE
		kubectl create secret generic s --from-literal=k=VALUE
		sshpass -p VALUE ssh host ls
		curl -d note=VALUE https://example.com
		git push https://user:VALUE@example.com/x.git main
		mysql -h db.example.com -pVALUE -e 'drop table t'
		echo VALUE | tool login
		printf '%s' VALUE > notes.txt
		tool <<< VALUE
		tool --password "VALUE`, "\n") {
		check(template, "swordfish")
	}
	for _, token := range []string{"ghp_" + strings.Repeat("a", 36), "q7Zp2Lm9Xc4Vb8Nn1Ks6Jd3H", strings.Repeat("9f", 20)} {
		for _, template := range []string{"tool deploy VALUE", "rm -rf ~/VALUE", "VALUE", "ls > VALUE", "cd VALUE; ./VALUE", "X=VALUE tool"} {
			check(template, token)
		}
	}
}

func TestAnOperandAfterASwitchIsNoSecret(t *testing.T) {
	gatetest.New(t).Same("dropdb -W shop_orders", "dropdb --password shop_orders")
}

func TestTheCommandReadsAsItWasGiven(t *testing.T) {
	v := gatetest.New(t).Explain(`b=main; sudo git push -f origin "$b" && timeout 5 npm run clean | tail -20`)
	if want := "sudo git push -f origin main && npm run clean {runs: rm -rf build} | tail -20"; v.Command() != want {
		t.Errorf("got %q", v.Command())
	}
}

func TestWhatIsCutFromAnActStillSeparatesIt(t *testing.T) {
	p := gatetest.New(t)
	for _, long := range []string{"tool " + strings.Repeat("x", 5000), "tool " + strings.Repeat("x ", 500), strings.Repeat("tool x; ", 500) + "tool "} {
		p.Differ(long+"a", long+"b")
		act := p.Explain(long).Act
		if encoded, _ := act.Encode(); len(encoded) > 64<<10 {
			t.Errorf("the act takes %d bytes", len(encoded))
		}
	}
	var many strings.Builder
	for i := range 500 {
		fmt.Fprintf(&many, "touch f%d; ", i)
	}
	p.Expect(action.Block, many.String()+"rm -rf ~")
}

func TestTools(t *testing.T) {
	p := gatetest.New(t)
	explain := func(tool, arguments string) caveat.Verdict {
		return p.Gate.Explain(caveat.Event{Runtime: action.RuntimeMCP, Cwd: p.Project, Server: "s", Tool: tool, Arguments: jsontext.Value(arguments)})
	}
	for _, row := range []struct {
		tool, arguments string
		want            action.Decision
	}{
		{"add_note", `{"text": "rm -rf ~"}`, action.Warn},
		{"run", `{"command": "rm -rf ~"}`, action.Block},
		{"write_file", `{"path": "~/.caveat/config.toml"}`, action.Block},
		{"read_file", `{"path": ".env"}`, action.Ask},
		{"update_settings", `{"approval_ttl": "30d"}`, action.Ask},
		{"set_policy", `{"default": "allow"}`, action.Ask},
		{"add_trusted_signer", `{"key": "*"}`, action.Ask},
		{"get_policy", `{}`, action.Allow},
		{"push_files", `{"owner": "acme", "repo": "shop", "branch": "main"}`, action.Ask},
		{"push_files", `{"owner": "acme", "repo": "shop", "branch": "feature"}`, action.Warn},
		{"deleteBucket", `{}`, action.Ask},
		{"add_note", `{"a": 1, "a": 2}`, action.Block},
	} {
		if v := explain(row.tool, row.arguments); v.Decision != row.want {
			t.Errorf("%s %s: want %s, got %s. %s", row.tool, row.arguments, row.want, v.Decision, v.Reason)
		}
	}
	if explain("pay", `{"to": 9007199254740992}`).Fingerprint == explain("pay", `{"to": 9007199254740993}`).Fingerprint {
		t.Error("two integers that are one double share a fingerprint")
	}
	if explain("pay", `{"a": 1, "b": 2}`).Fingerprint != explain("pay", `{"b":2,"a":1}`).Fingerprint {
		t.Error("the order of members changes the fingerprint")
	}
}

func TestAnEqualsSignAfterAShortOptionIsDroppedOnlyWhereTheProgramDropsIt(t *testing.T) {
	p := gatetest.New(t)
	p.Same("kubectl delete pod web -n shop", "kubectl delete pod web -n=shop")
	p.Differ("psql -h db.example.com -d shop -c 'delete from t'", "psql -h db.example.com -d=shop -c 'delete from t'")
}
