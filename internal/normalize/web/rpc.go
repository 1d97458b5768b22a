package web

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/web3"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// remoteCalls judges GraphQL and JSON-RPC, whose bodies and not whose paths say what is done.
// It returns nil for any other request.
func (x *exchange) remoteCalls() []action.Action {
	if x.Method != "POST" && x.Method != "GET" {
		return nil
	}
	if x.speaksGraphQL() {
		return x.graphQL()
	}
	if !x.service.trusted && strings.Contains(x.Body, `"method"`) && (strings.Contains(x.Body, `"jsonrpc"`) || strings.Contains(x.Body, `"params"`)) {
		return x.jsonRPC()
	}
	return nil
}

type rpcCall struct {
	Method string `json:"method"`
	Params any    `json:"params"`
}

func (x *exchange) jsonRPC() []action.Action {
	if actions := web3.Actions(x.c, web3.Node{Host: x.URL.Authority(), Traits: x.unlisted().Traits}, x.Body); actions != nil {
		return actions
	}
	body := strings.TrimSpace(x.Body)
	if !strings.HasPrefix(body, "[") {
		body = "[" + body + "]"
	}
	var calls []rpcCall
	if json.Unmarshal([]byte(body), &calls, json.MatchCaseInsensitiveNames(true)) != nil {
		return nil
	}
	var actions []action.Action
	for _, each := range calls {
		actions = append(actions, x.rpcAction(each))
	}
	return actions
}

// bitcoinPort is the main network's: a node on loopback there spends real coins.
const bitcoinPort = "8332"

func (x *exchange) rpcAction(rpc rpcCall) action.Action {
	verb := strings.ToLower(rpc.Method[strings.LastIndexAny(rpc.Method, "_/.")+1:])
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(verb, prefix) })
	}
	a := x.unlisted()
	switch {
	case starts("sendtransaction", "sendraw", "sendtoaddress", "sendmany", "sendall", "sendbundle", "senduseroperation", "sendcalls", "sendprivate", "signt", "signraw") ||
		rpc.Method == "eth_sign" || rpc.Method == "personal_sign":
		a.Category, a.System, a.Operation = action.Web3Settlement, action.SystemEVM, "send_transaction"
		a.Summary = "signs or sends a transaction through " + x.URL.Authority()
		if params, _ := rpc.Params.([]any); len(params) > 0 {
			transaction, _ := params[0].(map[string]any)
			if to, ok := transaction["to"].(string); ok {
				a.Target = strings.ToLower(to)
				a.Summary += " to " + to
			}
		}
		if x.URL.Port == bitcoinPort {
			a.Traits = nil
		}
	case starts("dumpprivkey", "dumpwallet"):
		a.Category, a.Traits, a.Summary = action.SecretAccess, []action.Trait{action.Credential}, "reads a wallet's private keys"
	case word.Known(verb) && (starts("get", "list", "estimate", "simulate", "trace") || rpc.Method == "eth_call" ||
		among(verb, "blocknumber|chainid|gasprice|feehistory|maxpriorityfeepergas|syncing|accounts|version|clientversion|peercount|initialize|ping")):
		a = action.Action{Category: action.Observation, System: "http", Operation: "query", Target: a.Target}
	}
	return a
}
