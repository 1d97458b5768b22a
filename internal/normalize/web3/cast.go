package web3

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/word"
	"github.com/caveat-gate/caveat/internal/wei"
)

// Cast judges Foundry's client by the transaction that it makes, and reports whether it could work that out.
// words are the subcommand, and operands what follows it.
func Cast(c *call.Call, node Node, args *argv.Args, words, operands []string) bool {
	j := &judge{c: c, node: node}
	if chain, _ := args.Value("--chain"); integer(chain) != nil {
		j.node.Chain = integer(chain).String()
	}
	switch {
	case len(operands) == 0 || len(words) == 0:
	case words[0] == "publish" && word.Known(operands[0]):
		j.rawTransaction(operands[0])
		return true
	case words[0] == "send" && !args.Has("--create"):
		return j.castSend(args, operands[0], operands[1:])
	case len(words) == 2 && (words[1] == "transfer" || words[1] == "approve"):
		return j.castSend(args, operands[0], append([]string{words[1] + "(address,uint256)"}, operands[1:]...))
	}
	return false
}

func (j *judge) castSend(args *argv.Args, to string, function []string) bool {
	amount, _ := args.Value("--value")
	from, _ := args.Value("--from")
	tx := transaction{from: address(from), to: address(to), value: wei.Parse(cmp.Or(amount, "0"))}
	if tx.value == nil || tx.to == "" || !args.Understood() || args.Has("--data") {
		return false
	}
	price, _ := args.Value("--gas-price")
	gas, _ := args.Value("--gas-limit")
	if each := wei.Parse(price); each != nil {
		tx.fee = each.Mul(each, cmp.Or(wei.Parse(gas), big.NewInt(mostGas)))
	}
	var ok bool
	if tx.data, ok = callData(function); ok {
		j.transaction(&tx)
		return true
	}
	j.chain, j.from, j.fee = j.node.Chain, tx.from, tx.fee
	j.settle(effect{
		operation: sendTransaction, target: tx.to, to: tx.to, reach: action.ReachUncounted, spends: spend(action.NativeCoin, tx.value),
		summary: "sends " + j.coins(tx.value) + " to " + tx.to + ", calling " + strings.Join(function, " "),
	})
	return true
}

// callData encodes what follows the address: nothing, the data itself, or a known function's signature and its arguments.
func callData(function []string) ([]byte, bool) {
	if len(function) == 0 {
		return nil, true
	}
	name, rest, isSignature := strings.Cut(strings.TrimPrefix(function[0], "function "), "(")
	if !isSignature {
		data, ok := hexBytes(function[0])
		return data, ok && len(function) == 1
	}
	list, _, _ := strings.Cut(rest, ")")
	kinds, args := strings.Split(list, ","), function[1:]
	if len(kinds) != len(args) {
		return nil, false
	}
	var head, tail []byte
	for i := range kinds {
		if kinds[i], _, _ = strings.Cut(strings.TrimSpace(kinds[i]), " "); kinds[i] == "uint" {
			kinds[i] = "uint256"
		}
		n := wordOf(kinds[i], args[i])
		if content, ok := hexBytes(args[i]); ok && kinds[i] == "bytes" {
			n = big.NewInt(int64(len(kinds)*wordSize + len(tail)))
			tail = slices.Concat(tail, padded(big.NewInt(int64(len(content)))), content, make([]byte, -len(content)&(wordSize-1)))
		}
		if n == nil {
			return nil, false
		}
		head = append(head, padded(n)...)
	}
	data := slices.Concat(selector(strings.TrimSpace(name)+"("+strings.Join(kinds, ",")+")"), head, tail)
	signature, _ := functionOf(data)
	return data, signature != ""
}

// wordOf returns the value of an argument that fills one word, or nil.
func wordOf(kind, arg string) *big.Int {
	switch {
	case kind == "address" && wei.IsAddress(address(arg)):
		return wei.Parse(address(arg))
	case kind == "bool" && arg == "true":
		return big.NewInt(1)
	case kind == "bool" && arg == "false":
		return new(big.Int)
	case kind == "bytes32" && len(arg) == len("0x")+2*wordSize, strings.HasPrefix(kind, "uint") && !strings.HasSuffix(kind, "]"):
		return wei.Parse(arg)
	}
	return nil
}
