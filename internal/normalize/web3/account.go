package web3

import (
	"bytes"
	"cmp"
	"errors"
	"math/big"
	"strings"

	"github.com/caveat-gate/caveat/action"
)

// The functions by which smart accounts, and the ERC-4337 entry point, are told to make calls.
const (
	fnExecute       = "execute(address,uint256,bytes)"
	fnBatch         = "executeBatch(address[],bytes[])"
	fnBatchValues   = "executeBatch(address[],uint256[],bytes[])"
	fnBatchCalls    = "executeBatch((address,uint256,bytes)[])"
	fnExecuteMode   = "execute(bytes32,bytes)" // ERC-7579 and ERC-7821
	fnExecuteKind   = "execute(address,uint256,bytes,uint8)"
	fnSafeOperation = "executeUserOp(address,uint256,bytes,uint8)"
	fnSafeVerbose   = "executeUserOpWithErrorString(address,uint256,bytes,uint8)"
	fnSafe          = "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)"
	fnMulticall     = "multicall(bytes[])"
	fnHandleOps6    = "handleOps((address,uint256,bytes,bytes,uint256,uint256,uint256,uint256,uint256,bytes,bytes)[],address)"
	fnHandleOps7    = "handleOps((address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes)[],address)"

	accountFunctions = fnExecute + " " + fnBatch + " " + fnBatchValues + " " + fnBatchCalls + " " + fnExecuteMode + " " + fnExecuteKind + " " +
		fnSafeOperation + " " + fnSafeVerbose + " " + fnSafe + " " + fnMulticall + " " + fnHandleOps6 + " " + fnHandleOps7
)

// An order is a call that an account is told to make.
type order struct {
	to    string
	value *big.Int
	data  []byte
	kind  orderKind
}

type orderKind int

const (
	plainOrder orderKind = iota
	// borrowedCode runs the code at the address as the account itself.
	borrowedCode
	// ownOrder is a contract's call of itself, on behalf of the same sender.
	ownOrder
	// operationOrder is a user operation, whose account is the address.
	operationOrder
)

// accountCalls returns the orders in the arguments of an account's function, if it is one that caveat can read.
func accountCalls(account, signature string, args tuple) (orders []order, ok bool) {
	switch signature {
	case fnExecute:
		return []order{orderIn(args)}, true
	case fnExecuteKind, fnSafeOperation, fnSafeVerbose, fnSafe:
		only := orderIn(args)
		if args.number(3).Sign() != 0 {
			only.kind = borrowedCode
		}
		if signature == fnSafe && args.number(6).Sign() != 0 { // a gas price makes it pay a refund, in any token
			return []order{only, {to: account, kind: borrowedCode}}, true
		}
		return []order{only}, true
	case fnBatch, fnBatchValues:
		return parallelOrders(args, signature == fnBatchValues), true
	case fnBatchCalls:
		return each(args, func(list tuple, i int) order { return orderIn(list.follow(i)) }), true
	case fnExecuteMode:
		return modeOrders(account, args), true
	case fnMulticall:
		return each(args, func(list tuple, i int) order { return order{account, new(big.Int), list.bytes(i), ownOrder} }), true
	case fnHandleOps6, fnHandleOps7:
		return each(args, func(list tuple, i int) order {
			return order{to: list.follow(i).address(0), data: list.follow(i).bytes(3), kind: operationOrder}
		}), true
	}
	return nil, false
}

func orderIn(t tuple) order { return order{to: t.address(0), value: t.number(1), data: t.bytes(2)} }

// each reads the array that is the first argument, up to one order more than is ever judged.
func each(args tuple, read func(list tuple, i int) order) (orders []order) {
	list, length := args.array(0)
	for i := range min(length, maxCalls+1) {
		orders = append(orders, read(list, i))
	}
	return orders
}

// parallelOrders reads a batch that is given as one array for each field. No values at all are zeros.
func parallelOrders(args tuple, valued bool) []order {
	data, _ := args.array(1)
	values, paid := data, 0
	if valued {
		values, paid = args.array(1)
		data, _ = args.array(2)
	}
	return each(args, func(targets tuple, i int) order {
		o := order{to: targets.address(i), value: new(big.Int), data: data.bytes(i)}
		if paid > 0 {
			o.value = values.number(i)
		}
		return o
	})
}

// modeOrders reads ERC-7579's execute, whose mode says how the rest is packed.
func modeOrders(account string, args tuple) []order {
	const single, batch = 0, 1
	mode, packed := args.word(0), args.bytes(1)
	// Past the first two bytes, a mode selects whatever its vendor likes.
	switch plain := len(bytes.Trim(mode[2:], "\x00")) == 0; {
	case plain && mode[0] == single && len(packed) >= addressSize+wordSize:
		value, data := packed[addressSize:][:wordSize], packed[addressSize+wordSize:]
		return []order{{to: addressOf(packed[:addressSize]), value: new(big.Int).SetBytes(value), data: data}}
	case plain && mode[0] == batch:
		return each(tuple{packed, args.short}, func(list tuple, i int) order { return orderIn(list.follow(i)) })
	}
	return []order{{to: account, kind: borrowedCode}}
}

// run judges the orders that an account is given.
func (j *judge) run(account string, orders []order) {
	sender := j.from
	j.depth++
	for _, o := range orders {
		if j.from = account; j.calls >= maxCalls {
			j.tooMany()
			break
		}
		switch o.kind {
		case borrowedCode:
			j.calls++
			j.blind(sendTransaction, o.to, "runs code by way of "+o.to+" with all the rights of the account")
		case operationOrder:
			j.calls++
			j.operate(o.to, o.data)
		case ownOrder:
			j.from = sender
			j.call(o.to, o.value, o.data)
		case plainOrder:
			j.call(o.to, o.value, o.data)
		}
	}
	j.from = sender
	j.depth--
}

// operate judges the call data of a user operation, which the account itself receives.
func (j *judge) operate(account string, data []byte) {
	j.from = account
	signature, args := functionOf(data)
	orders, ok := accountCalls(account, signature, args)
	switch {
	case j.depth > maxDepth:
		j.tooMany()
	case len(data) == 0 || ok && !*args.short && len(orders) == 0:
		j.settle(effect{operation: "user_operation", target: account, summary: "sends a user operation that calls nothing"})
	case !ok || *args.short:
		j.blind("user_operation", account, "gives a smart account an order that caveat cannot read")
	default:
		j.run(account, orders)
	}
}

const (
	operationGas     = "callGasLimit verificationGasLimit preVerificationGas paymasterVerificationGasLimit paymasterPostOpGasLimit"
	operationPrices  = "maxFeePerGas maxPriorityFeePerGas"
	operationMembers = "sender nonce callData initCode factory factoryData paymasterAndData paymaster paymasterData eip7702Auth signature " +
		operationGas + " " + operationPrices
)

// userOperation judges an ERC-4337 operation, in the form of any entry point from 0.6 on.
func (j *judge) userOperation(value any) error {
	o, _ := value.(object)
	if err := j.members(o, operationMembers); err != nil {
		return err
	}
	data, ok := hexBytes(o["callData"])
	initCode, initOK := hexBytes(o["initCode"])
	if !ok || !initOK {
		return errors.New("its callData and its initCode must be hexadecimal, with 0x")
	}
	fee := j.operationFee(o)
	j.fee = j.boundFee(fee)
	j.operate(cmp.Or(respellAddress(o, "sender"), "an unknown account"), data)
	factory := address(o["factory"])
	if len(initCode) > 0 {
		factory = addressOf(initCode[:min(len(initCode), addressSize)])
	}
	if factory != "" && factory != "0x" {
		j.settle(effect{operation: "deploy_account", target: factory, to: factory, reach: action.ReachContract, summary: "makes the account with the factory " + factory})
	}
	if o["eip7702Auth"] != nil {
		code, err := delegateOf(o["eip7702Auth"])
		if err != nil {
			return err
		}
		j.delegate(code)
	}
	// The signature covers the fees, so it changes with them.
	j.dropFees(o, fee, operationGas+" "+operationPrices+" signature")
	return nil
}

func (j *judge) operationFee(o object) *big.Int {
	gas := new(big.Int)
	for name := range strings.FieldsSeq(operationGas) {
		limit := cmp.Or(j.greatest(o, name), new(big.Int))
		// Entry point 0.6 gives a paymaster's two steps the verification limit as well.
		if name == "verificationGasLimit" && len(text(o["paymasterAndData"])) > len("0x") {
			limit.Mul(limit, big.NewInt(3))
		}
		gas.Add(gas, limit)
	}
	return gas.Mul(gas, cmp.Or(j.greatest(o, operationPrices), new(big.Int)))
}
