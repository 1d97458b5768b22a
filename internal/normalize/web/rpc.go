package web

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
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
	if strings.Contains(x.Body, `"method"`) && (strings.Contains(x.Body, `"jsonrpc"`) || strings.Contains(x.Body, `"params"`)) {
		return x.jsonRPC()
	}
	return nil
}

func (x *exchange) speaksGraphQL() bool {
	name := strings.ToLower(x.URL.FileName())
	return name == "gql" || strings.Contains(strings.ToLower(x.URL.Place()), "graphql")
}

func (x *exchange) graphQL() []action.Action {
	mutations, ok := x.graphQLMutations()
	if !ok {
		return nil
	}
	if len(mutations) == 0 {
		return []action.Action{{Category: action.Observation, System: "http", Operation: "query", Target: x.URL.Place()}}
	}
	var actions []action.Action
	for _, name := range mutations {
		a, listed := x.route("MUTATION", []string{"graphql", name})
		if !listed {
			a = x.unlisted()
			a.Category, a.Operation, a.Summary = action.DataBoundary, name, "runs the mutation "+name+" on "+x.destination()
		}
		actions = append(actions, a)
	}
	return actions
}

// graphQLMutations returns the mutations that the request's document names, and whether it could be read.
func (x *exchange) graphQLMutations() ([]string, bool) {
	document, _ := x.field("query").(string)
	var mutations []string
	braces, parens, mutating, seen := 0, 0, false, false
	for document != "" {
		token := graphQLToken(document)
		document = document[len(token):]
		switch {
		case token == "{" && parens == 0:
			braces, seen = braces+1, true
		case token == "}" && parens == 0:
			braces--
			mutating = mutating && braces > 0
		case token == "(":
			parens++
		case token == ")":
			parens--
		case parens > 0 || token[0] == '#':
		case braces == 0 && !word.Known(token), mutating && braces == 1 && token == ".":
			return nil, false // a hole could be any operation, and a fragment any mutation
		case braces == 0:
			mutating = mutating || token == "mutation"
		case mutating && braces == 1 && isNameByte(token[0]) && !strings.HasPrefix(strings.TrimLeft(document, " \t\r\n"), ":"):
			mutations = append(mutations, token)
		}
	}
	return mutations, seen && braces == 0 && parens == 0
}

func graphQLToken(text string) string {
	closer, i := "", 1
	switch {
	case strings.HasPrefix(text, `"""`):
		closer, i = `"""`, 3
	case text[0] == '"':
		closer = `"`
	case text[0] == '#':
		for i < len(text) && text[i] != '\n' && text[i] != '\r' {
			i++
		}
	case isNameByte(text[0]):
		for i < len(text) && isNameByte(text[i]) {
			i++
		}
	}
	for ; closer != "" && i < len(text); i++ {
		if strings.HasPrefix(text[i:], closer) {
			return text[:i+len(closer)]
		}
		if text[i] == '\\' && (closer == `"` || strings.HasPrefix(text[i+1:], closer)) {
			i += len(closer)
		}
	}
	return text[:min(i, len(text))]
}

func isNameByte(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

type rpcCall struct {
	Method string `json:"method"`
	Params any    `json:"params"`
}

func (x *exchange) jsonRPC() []action.Action {
	body := strings.TrimSpace(x.Body)
	if !strings.HasPrefix(body, "[") {
		body = "[" + body + "]"
	}
	var calls []rpcCall
	if json.Unmarshal([]byte(body), &calls) != nil {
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
		a.Category, a.System, a.Operation = action.Web3Settlement, "web3", "send_transaction"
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
