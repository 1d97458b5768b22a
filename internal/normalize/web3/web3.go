// Package web3 judges calls to an Ethereum node or wallet, whichever program or runtime makes them.
// It only decodes: it holds no key and asks no chain.
package web3

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/wei"
)

// A Node is what is known of the endpoint that takes a call.
type Node struct {
	// Chain is the id of its chain in decimal, or empty.
	Chain string
	// Host names it for a person, or is empty.
	Host string
	// FeeAllowance, unless nil, is the fee up to which transactions that differ only in their fees are one act.
	FeeAllowance *big.Int
	// Traits are given to each action that changes anything.
	Traits []action.Trait
}

// A judge records the actions of one call.
type judge struct {
	c    *call.Call
	node Node
	// chain and from are those of the transaction being read.
	chain, from string
	// fee is the most that the transaction pays, until its first action has taken it on.
	fee *big.Int
	// doubt says that the transaction has a part that is bound but not understood.
	doubt bool
	// signs says that the transaction is handed back signed, and not sent.
	signs bool
	// calls counts the contract calls read so far, and depth those that enclose the present one.
	calls, depth int
}

// Event records what a web3 event does, and returns its step. The error says why it has no one meaning.
func Event(c *call.Call, event *action.Event) (action.Step, error) {
	requests := []Request{{Method: event.Method, Params: event.Params}}
	if event.Method == "" {
		if event.Body == "" {
			return action.Step{}, errors.New("a web3 event needs a method, or a JSON-RPC body")
		}
		var err error
		if requests, _, err = ParseMessage([]byte(event.Body)); err != nil {
			return action.Step{}, err
		}
	}
	node := Node{FeeAllowance: wei.Parse(event.FeeAllowance)}
	if event.Chain != 0 {
		node.Chain = strconv.FormatUint(event.Chain, 10)
		c.Bind("chain", node.Chain)
	}
	if event.URL != "" || len(event.Headers) > 0 {
		// A provider's key is part of its address.
		c.Bind("node", c.Digest(fmt.Sprintf("%q %q", event.URL, event.Headers)))
	}
	// Clients batch whatever is due at the moment, so a retry comes with other reads. They change nothing.
	onlyReads := Reads(requests)
	flow := action.Step{Op: action.OpSequence}
	for _, request := range requests {
		if !onlyReads && isRead(request.Method) {
			continue
		}
		first := len(c.Actions)
		identity, err := judgeRequest(c, node, request)
		if err != nil {
			return action.Step{}, err
		}
		step := action.Step{Op: action.OpCall, Args: []string{request.Method, c.Digest(identity)}, Given: []string{request.Method}}
		if first < len(c.Actions) && c.Actions[first].Target != "" {
			step.Given = append(step.Given, c.Actions[first].Target)
		}
		flow.Steps = append(flow.Steps, step)
	}
	if len(flow.Steps) == 1 {
		return flow.Steps[0], nil
	}
	return flow, nil
}

// Actions returns what a request's body does, if it is Ethereum's JSON-RPC, has one meaning and does more than read.
func Actions(c *call.Call, node Node, body string) []action.Action {
	requests, _, err := ParseMessage([]byte(body))
	if err != nil || !slices.ContainsFunc(requests, func(r Request) bool { return speaks(r.Method) && !isRead(r.Method) }) {
		return nil
	}
	scratch := &call.Call{Trace: &call.Trace{Digest: c.Digest, Deadline: c.Deadline}, Name: c.Name}
	for _, request := range requests {
		if _, err := judgeRequest(scratch, node, request); err != nil {
			c.CutShort = c.CutShort || scratch.CutShort
			return nil
		}
	}
	for _, gap := range scratch.Gaps {
		c.Partial(gap)
	}
	return scratch.Actions
}

// judgeRequest records what one request does. It returns its params in a spelling that no other act shares,
// which may hold secrets.
func judgeRequest(c *call.Call, node Node, request Request) (string, error) {
	if isRead(request.Method) {
		c.Do(action.Action{Category: action.Observation, System: action.SystemEVM, Operation: request.Method})
		return string(request.Params), nil
	}
	params, err := decodeJSON(request.Params)
	if err != nil {
		return "", fmt.Errorf("the params of %.60q are not valid JSON: %w", request.Method, err)
	}
	j := &judge{c: c, node: node, chain: node.Chain}
	list, positional := params.([]any)
	if !positional && params != nil {
		j.unknownMethod(request.Method)
	} else if err := j.method(request.Method, list); err != nil {
		return "", fmt.Errorf("%.60s is ambiguous: %w", request.Method, err)
	}
	if c.Late() {
		return "", errors.New("it holds more than can be judged in time; send it in parts")
	}
	return fmt.Sprintf("%#v", params), nil
}

// An effect is one thing that a transaction or a signature does.
type effect struct {
	operation, target, summary string
	// to, spends and reach are as [action.ParamTo] and its kin describe.
	to, reach string
	spends    []string
}

func spend(asset string, amount *big.Int) []string {
	if amount.Sign() == 0 {
		return nil
	}
	return []string{asset + ":" + amount.String()}
}

func (j *judge) settle(e effect) {
	if j.doubt && e.reach != action.ReachAnything {
		e.reach = action.ReachUncounted
	}
	a := action.Action{
		Category: action.Web3Settlement, System: action.SystemEVM, Operation: e.operation, Target: e.target,
		Summary: e.summary + j.onChain(), Traits: append([]action.Trait(nil), j.node.Traits...),
	}
	if j.from != "" {
		a.Summary += ", from " + j.from
	}
	if j.node.Host != "" {
		a.Summary += ", through " + j.node.Host
	}
	if j.fee != nil && j.fee.Sign() > 0 {
		e.spends = append(e.spends, spend(action.NativeCoin, j.fee)...)
		a.Summary += ", for a fee of at most " + j.coins(j.fee)
	}
	j.fee = nil
	if j.signs {
		a.Summary = "signs, for anyone to submit, an order that " + a.Summary
	}
	for _, param := range [...][2]string{
		{action.ParamChain, j.chain}, {"from", j.from}, {action.ParamTo, e.to}, {action.ParamReach, e.reach}, {"position", j.position()},
	} {
		if param[1] != "" {
			a.Params = append(a.Params, param[0]+"="+param[1])
		}
	}
	for _, each := range e.spends {
		a.Params = append(a.Params, action.ParamSpends+"="+each)
	}
	j.c.Do(a)
}

// position numbers the event's effects after the first, since a trace keeps one of two equal actions and both cost money.
func (j *judge) position() string {
	const note = "web3 effects"
	before, _ := j.c.Noted(note)
	count, _ := strconv.Atoi(before)
	j.c.Note(note, strconv.Itoa(count+1))
	return before
}

// blind records something that could move anything.
func (j *judge) blind(operation, target, summary string) {
	j.c.Opaque(summary)
	j.settle(effect{operation: operation, target: target, summary: summary, reach: action.ReachAnything})
}

// doubts records that part of the transaction is not understood.
func (j *judge) doubts(gap string) {
	j.doubt = true
	j.c.Partial(gap)
}

func (j *judge) onChain() string {
	if j.chain == "" {
		return ""
	}
	name, _ := network(j.chain)
	return " on " + cmp.Or(name, "chain "+j.chain)
}

func (j *judge) coins(amount *big.Int) string {
	_, coin := network(j.chain)
	return wei.Ether(amount) + " " + coin
}

// networks gives the id, the coin and the name of well-known chains.
const networks = `1 ETH Ethereum
10 ETH OP Mainnet
56 BNB BNB Smart Chain
100 xDAI Gnosis
137 POL Polygon
8453 ETH Base
31337 ETH a development chain
42161 ETH Arbitrum One
43114 AVAX Avalanche
84532 ETH Base Sepolia
11155111 ETH Sepolia
`

func network(chain string) (name, coin string) {
	if chain == "" {
		return "", "ETH"
	}
	for line := range strings.Lines(networks) {
		if rest, ok := strings.CutPrefix(line, chain+" "); ok {
			coin, name, _ = strings.Cut(strings.TrimSpace(rest), " ")
			return name + " (chain " + chain + ")", coin
		}
	}
	return "", "of the native coin"
}
