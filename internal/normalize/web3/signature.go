package web3

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/secret"
	"github.com/caveat-gate/caveat/internal/wei"
)

// maxQuoted is as much of a message as a question has room for.
const maxQuoted = 120

// personalMessage judges personal_sign, whose two params some wallets take in either order.
func (j *judge) personalMessage(message, account any) {
	if wei.IsAddress(text(message)) && !wei.IsAddress(text(account)) {
		message, account = account, message
	}
	content, ok := hexBytes(message)
	if !ok || !strings.HasPrefix(text(message), "0x") {
		content = []byte(text(message))
	}
	j.from = address(account)
	target := j.c.Digest(string(content))
	if !utf8.Valid(content) || len(content) == wordSize && action.Printable(string(content)) != string(content) {
		j.blind(signMessage, target, "signs bytes that are not text, which can stand for any order to a smart account")
		return
	}
	j.settle(effect{operation: signMessage, target: target, reach: action.ReachUncounted, summary: "signs the message " + excerpt(string(content))})
}

// excerpt quotes the start of a text, and stops short of any secret, which cutting or quoting could disguise.
func excerpt(message string) string {
	shown := message
	for start := range secret.Find(message[:min(len(message), 8*maxQuoted)]) {
		shown = message[:start]
		break
	}
	for digits := range secret.FindHex(shown) {
		shown, _, _ = strings.Cut(shown, digits)
		break
	}
	quoted := fmt.Sprintf("%.*q", maxQuoted, shown)
	if len(shown) < len(message) || utf8.RuneCountInString(shown) > maxQuoted {
		quoted += "…"
	}
	return quoted
}

// typedData judges an EIP-712 signature. The data may come as an object or as its JSON text.
func (j *judge) typedData(account, data any) error {
	if encoded, ok := data.(string); ok && strings.HasPrefix(strings.TrimSpace(encoded), "{") {
		var err error
		if data, err = decodeJSON([]byte(encoded)); err != nil {
			return fmt.Errorf("its typed data is not valid JSON: %w", err)
		}
	}
	o, _ := data.(object)
	if _, err := o.strangers("types primaryType domain message"); err != nil {
		return err
	}
	types, _ := o["types"].(object)
	domain, _ := o["domain"].(object)
	if _, err := domain.strangers("name chainId verifyingContract"); err != nil {
		return err
	}
	if types["EIP712Domain"] != nil {
		domain = declared(types, "EIP712Domain", domain, 1)
	}
	// The signature is good on the domain's chain, or on every chain, whichever the node is on.
	if j.chain, j.from = "", address(account); integer(domain["chainId"]) != nil {
		j.chain = integer(domain["chainId"]).String()
	}
	kind, contract := text(o["primaryType"]), address(domain["verifyingContract"])
	if j.signs = true; contract != "" && j.typedMessage(kind, contract, declared(types, kind, o["message"], 2)) {
		return nil
	}
	j.signs = false
	j.c.Partial("what the typed data allows is not known")
	j.settle(effect{
		operation: "sign_typed_data", target: contract + "#" + kind, to: contract, reach: action.ReachUncounted,
		summary: "signs typed data of the kind " + excerpt(kind) + " for " + cmp.Or(contract, "no named contract") + ", which may be an order or an allowance",
	})
	return nil
}

// declared returns the members of a struct that its type lists, since no others are signed.
// It goes down as many levels of structs, and arrays of them, as depth says.
func declared(types object, kind string, value any, depth int) object {
	const mostFields = 32 // no kind that caveat knows has half as many
	given, _ := value.(object)
	fields, _ := types[kind].([]any)
	if depth == 0 || len(fields) > mostFields {
		return nil
	}
	kept := object{}
	for _, each := range fields {
		field, _ := each.(object)
		name, inner := text(field["name"]), strings.TrimSuffix(text(field["type"]), "[]")
		if _, repeated := kept[name]; repeated || len(field) != 2 {
			return nil
		}
		switch member := given[name].(type) {
		case object:
			kept[name] = declared(types, inner, member, depth-1)
		case []any:
			list := make([]any, min(len(member), maxCalls+1))
			for i := range list {
				list[i] = declared(types, inner, member[i], depth-1)
			}
			kept[name] = list
		default:
			kept[name] = member
		}
	}
	return kept
}

// typedMessage records what a signed message of a known kind allows, and reports whether it is one.
func (j *judge) typedMessage(kind, contract string, message object) bool {
	var effects []effect
	spender, value := address(message["spender"]), integer(message["value"])
	switch {
	case kind == "Permit" && message["allowed"] != nil:
		effects = append(effects, approval(contract, spender, allOrNothing(message["allowed"] != literal{"false"})))
	case kind == "Permit" && value != nil:
		effects = append(effects, approval(contract, spender, value))
	case (kind == "TransferWithAuthorization" || kind == "ReceiveWithAuthorization") && value != nil:
		effects = append(effects, transfer(contract, address(message["to"]), value))
	case kind == "SafeTx" && value != nil:
		return j.safeOrder(contract, message)
	case strings.HasPrefix(kind, "Permit"):
		effects = permit2(spender, message)
	}
	for _, e := range effects {
		e.to = contract
		j.settle(e)
	}
	return len(effects) > 0
}

// permit2 reads the allowances and the one-time transfers of Uniswap's Permit2, single or batched.
func permit2(spender string, message object) (effects []effect) {
	var grants []any
	for _, member := range [...]any{message["details"], message["permitted"]} {
		if list, ok := member.([]any); ok {
			grants = append(grants, list...)
		} else if member != nil {
			grants = append(grants, member)
		}
	}
	for _, each := range grants {
		grant, _ := each.(object)
		amount := integer(grant["amount"])
		if amount == nil || len(grants) > maxCalls {
			return nil
		}
		effects = append(effects, approval(address(grant["token"]), spender, amount))
	}
	return effects
}

func (j *judge) safeOrder(safe string, message object) bool {
	data, ok := hexBytes(message["data"])
	if !ok {
		return false
	}
	o := order{to: address(message["to"]), value: integer(message["value"]), data: data}
	if kind := integer(message["operation"]); kind == nil || kind.Sign() != 0 {
		o.kind = borrowedCode
	}
	if price := integer(message["gasPrice"]); price == nil || price.Sign() != 0 {
		j.doubts("the Safe also pays a refund, of an amount that is not known")
	}
	j.run(safe, []order{o})
	return true
}
