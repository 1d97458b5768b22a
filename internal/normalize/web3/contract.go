package web3

import (
	"encoding/hex"
	"math/big"
	"strings"
	"sync"

	"github.com/caveat-gate/caveat/action"
)

// The operations that several spellings share.
const (
	sendTransaction = "send_transaction"
	transferToken   = "transfer_token"
	approveSpender  = "approve_spender"
	signMessage     = "sign_message"
)

// Offsets in call data can point many calls at the same bytes, so their number is bounded apart from its size.
const (
	maxCalls = 256
	maxDepth = 6
)

// knownFunctions gives each function's signature by its selector.
var knownFunctions = sync.OnceValue(func() map[string]string {
	known := map[string]string{}
	for signature := range strings.FieldsSeq(tokenFunctions + " " + accountFunctions) {
		known[string(selector(signature))] = signature
	}
	return known
})

func selector(signature string) []byte { return keccak([]byte(signature))[:selectorSize] }

// functionOf splits call data. The signature is empty if the function is not a known one.
func functionOf(data []byte) (signature string, args tuple) {
	head := min(len(data), selectorSize)
	return knownFunctions()[string(data[:head])], tuple{data[head:], new(bool)}
}

// call judges one message to an address: a transaction's own, or one that an account is told to make.
func (j *judge) call(to string, value *big.Int, data []byte) {
	if j.calls++; j.calls > maxCalls || j.depth > maxDepth {
		j.tooMany()
		return
	}
	e := effect{operation: sendTransaction, target: to, to: to, spends: spend(action.NativeCoin, value)}
	paying := ""
	if value.Sign() > 0 {
		paying = ", paying " + j.coins(value)
	}
	switch {
	case to == "":
		e.operation, e.to, e.reach, e.summary = "deploy_contract", "new", action.ReachUncounted, "deploys a contract"+paying
		j.settle(e)
	case len(data) == 0:
		e.summary = "sends " + j.coins(value) + " to " + to
		j.settle(e)
	default:
		j.function(e, data, paying)
	}
}

// tooMany says so once, however many calls are left.
func (j *judge) tooMany() {
	const summary = "makes more calls, or nests them deeper, than caveat reads"
	if _, said := j.c.Noted(summary); !said {
		j.c.Note(summary, "")
		j.blind(sendTransaction, "", summary)
	}
}

// function judges a call with data, given its effect as a plain payment.
func (j *judge) function(e effect, data []byte, paying string) {
	signature, args := functionOf(data)
	name, _, _ := strings.Cut(signature, "(")
	token, isToken := tokenCall(e.to, signature, args)
	inner, isAccount := accountCalls(e.to, signature, args)
	switch {
	case *args.short:
		j.blind(sendTransaction, e.to, "calls "+name+" on "+e.to+paying+", with arguments that are cut short")
	case isToken:
		token.to, token.spends, token.summary = e.to, append(token.spends, e.spends...), token.summary+paying
		j.settle(token)
	case isAccount:
		// Any contract can have a function of that name, so the call itself counts as well as those in it.
		e.reach, e.summary = action.ReachContract, "calls "+name+" on "+e.to+paying
		j.settle(e)
		j.run(e.to, inner)
	default:
		name = "the function 0x" + hex.EncodeToString(data[:min(len(data), selectorSize)])
		j.c.Partial("what " + name + " of " + e.to + " does is not known")
		e.reach, e.summary = action.ReachContract, "calls "+name+" on "+e.to+paying
		j.settle(e)
	}
}
