package web3

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/wei"
)

// A transaction is what every way of sending one comes to.
type transaction struct {
	// to is empty where it makes a contract. chain and from are empty where it does not say.
	chain, from, to string
	// fee is the most that it can pay, or nil where the node chooses the price.
	value, fee *big.Int
	data       []byte
	// delegates are the contracts whose code it gives to accounts, by EIP-7702.
	delegates []string
}

func (j *judge) transaction(tx *transaction) {
	j.chain, j.from, j.fee = cmp.Or(tx.chain, j.node.Chain), tx.from, j.boundFee(tx.fee)
	j.call(tx.to, tx.value, tx.data)
	j.delegate(tx.delegates...)
}

func (j *judge) delegate(contracts ...string) {
	for _, code := range contracts[:min(len(contracts), maxCalls)] {
		summary := "hands an account to the code at " + code + ", which can then move all that it holds"
		if strings.Trim(code, "0x") == "" {
			summary = "takes an account back from the code that it was handed to"
		}
		j.settle(effect{operation: "delegate_account", target: code, to: code, reach: action.ReachUncounted, summary: summary})
	}
	if len(contracts) > maxCalls {
		j.blind("delegate_account", "", "hands over more accounts than caveat reads")
	}
}

// allows reports whether a fee is within the allowance, so that its particulars are no part of the act.
func (j *judge) allows(fee *big.Int) bool {
	return j.node.FeeAllowance != nil && fee != nil && fee.Cmp(j.node.FeeAllowance) <= 0
}

func (j *judge) boundFee(fee *big.Int) *big.Int {
	if j.allows(fee) {
		return j.node.FeeAllowance
	}
	return fee
}

// rawTransaction judges a signed transaction, and returns what identifies it. Signing it again changes nothing in that.
func (j *judge) rawTransaction(value any) any {
	var tx *signed
	err := errors.New("it is not hexadecimal")
	if raw, ok := hexBytes(value); ok {
		tx, err = decodeTransaction(raw)
	}
	switch {
	case errors.Is(err, errSignature): // a development node may take it all the same
		j.doubts("the transaction's signature does not say who sends it")
		j.transaction(&tx.transaction)
		return value
	case err != nil:
		j.from = ""
		j.blind(sendTransaction, j.c.Digest(strings.ToLower(text(value))), "sends a signed transaction that caveat cannot read, since "+err.Error())
		return value
	}
	j.transaction(&tx.transaction)
	if j.allows(tx.fee) {
		tx.fees = nil
	}
	return [...]string{tx.chain, tx.from, hex.EncodeToString(tx.terms), hex.EncodeToString(tx.fees)}
}

// bundle judges the signed transactions that a block builder is given.
func (j *judge) bundle(value any) error {
	o, _ := value.(object)
	if _, err := o.strangers("tx txs"); err != nil {
		return err
	}
	all, _ := o["txs"].([]any)
	if single, ok := o["tx"]; ok || len(all) == 0 {
		all = append(all, single)
	}
	if len(all) > maxCalls {
		return fmt.Errorf("a bundle may hold %d transactions", maxCalls)
	}
	for _, each := range all {
		j.rawTransaction(each)
	}
	return nil
}

const (
	feeMembers = "gas gasLimit gasPrice maxFeePerGas maxPriorityFeePerGas"
	txMembers  = "from to value data input nonce chainId type accessList authorizationList " + feeMembers
	// mostGas stands in for a gas limit that is left to the node.
	mostGas = 30_000_000
)

// transactionObject judges a transaction that the node is to sign.
func (j *judge) transactionObject(value any) error {
	o, ok := value.(object)
	if !ok {
		j.blind(sendTransaction, "", "sends a transaction that caveat cannot read")
		return nil
	}
	tx, err := j.readObject(o, txMembers)
	if err != nil {
		return err
	}
	if price := j.greatest(o, "gasPrice maxFeePerGas maxPriorityFeePerGas"); price != nil {
		tx.fee = price.Mul(price, cmp.Or(j.greatest(o, "gas gasLimit"), big.NewInt(mostGas)))
	}
	authorisations, _ := o["authorizationList"].([]any)
	for _, each := range authorisations {
		code, err := delegateOf(each)
		if err != nil {
			return err
		}
		tx.delegates = append(tx.delegates, code)
	}
	j.transaction(tx)
	j.dropFees(o, tx.fee, feeMembers)
	return nil
}

func delegateOf(authorisation any) (string, error) {
	o, _ := authorisation.(object)
	_, err := o.strangers("address")
	return cmp.Or(address(o["address"]), "an unknown address"), err
}

func (j *judge) dropFees(o object, fee *big.Int, members string) {
	if j.allows(fee) {
		for name := range strings.FieldsSeq(members) {
			delete(o, name)
		}
	}
}

// members checks that an object has only the named members.
func (j *judge) members(o object, names string) error {
	others, err := o.strangers(names)
	for _, name := range others {
		j.doubts(fmt.Sprintf("caveat does not know what the member %.40q does", name))
	}
	return err
}

// readObject reads what a transaction and a wallet's call have in common, and respells it.
func (j *judge) readObject(o object, names string) (*transaction, error) {
	if err := j.members(o, names); err != nil {
		return nil, err
	}
	if input, ok := o["input"]; ok && input != nil {
		if o["data"] != nil && !strings.EqualFold(text(o["data"]), text(input)) {
			return nil, errors.New("its data and its input differ, and nodes disagree on which one counts; give one")
		}
		o["data"] = input
		delete(o, "input")
	}
	tx := &transaction{from: respellAddress(o, "from"), to: respellAddress(o, "to"), value: cmp.Or(j.greatest(o, "value"), new(big.Int))}
	if chain := j.greatest(o, "chainId"); chain != nil {
		tx.chain = chain.String()
	}
	var ok bool
	if tx.data, ok = hexBytes(o["data"]); !ok || o["value"] != nil && text(o["value"]) != "0x" && integer(o["value"]) == nil {
		return nil, errors.New("its value and its data must be hexadecimal, with 0x")
	}
	if o["data"] != nil {
		o["data"] = strings.ToLower(text(o["data"]))
	}
	return tx, nil
}

func respellAddress(o object, name string) string {
	if wei.IsAddress(text(o[name])) {
		o[name] = address(o[name])
	}
	return address(o[name])
}

// greatest returns the greatest of the named quantities, or nil if none is given. It respells them.
func (j *judge) greatest(o object, names string) (most *big.Int) {
	for name := range strings.FieldsSeq(names) {
		if o[name] == nil {
			continue
		}
		n := integer(o[name])
		if n != nil && strings.HasPrefix(text(o[name]), "0x") {
			o[name] = "0x" + n.Text(16)
		} else {
			j.doubts("the " + name + " is not hexadecimal with 0x, so nodes may read it differently")
		}
		if n != nil && (most == nil || n.Cmp(most) > 0) {
			most = n
		}
	}
	return most
}

// walletCalls judges the batch of EIP-5792.
func (j *judge) walletCalls(value any) error {
	o, _ := value.(object)
	if err := j.members(o, "version id from chainId atomicRequired calls"); err != nil {
		return err
	}
	calls, _ := o["calls"].([]any)
	if len(calls) == 0 {
		j.blind(sendTransaction, "", "sends calls that caveat cannot read")
	}
	chain := j.greatest(o, "chainId")
	for _, each := range calls {
		members, ok := each.(object)
		if !ok {
			return errors.New("each of its calls must be an object")
		}
		tx, err := j.readObject(members, "to value data")
		if err != nil {
			return err
		}
		if tx.from = respellAddress(o, "from"); chain != nil {
			tx.chain = chain.String()
		}
		j.transaction(tx)
	}
	return nil
}
