package web3

import (
	"math/big"
	"strconv"

	"github.com/caveat-gate/caveat/action"
)

// The functions of ERC-20, ERC-721, ERC-1155, ERC-2612, ERC-3009, Dai and Permit2 that move tokens or let others do so.
const (
	fnTransfer       = "transfer(address,uint256)"
	fnTransferFrom   = "transferFrom(address,address,uint256)"
	fnTransferSigned = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)"
	fnApprove        = "approve(address,uint256)"
	fnIncrease       = "increaseAllowance(address,uint256)"
	fnApproveAll     = "setApprovalForAll(address,bool)"
	fnItem           = "safeTransferFrom(address,address,uint256)"
	fnItemWithData   = "safeTransferFrom(address,address,uint256,bytes)"
	fnCopies         = "safeTransferFrom(address,address,uint256,uint256,bytes)"
	fnManyItems      = "safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)"
	fnPermit         = "permit(address,address,uint256,uint256,uint8,bytes32,bytes32)"
	fnDaiPermit      = "permit(address,address,uint256,uint256,bool,uint8,bytes32,bytes32)"
	fnPermit2        = "approve(address,address,uint160,uint48)"

	tokenFunctions = fnTransfer + " " + fnTransferFrom + " " + fnTransferSigned + " " + fnApprove + " " + fnIncrease + " " + fnApproveAll + " " +
		fnItem + " " + fnItemWithData + " " + fnCopies + " " + fnManyItems + " " + fnPermit + " " + fnDaiPermit + " " + fnPermit2
)

// tokenCall returns the effect of a token's function, if it is one.
func tokenCall(token, signature string, args tuple) (e effect, ok bool) {
	switch signature {
	case fnTransfer:
		e = transfer(token, args.address(0), args.number(1))
	case fnTransferSigned:
		e = transfer(token, args.address(1), args.number(2))
		e.summary += ", out of " + args.address(0)
	case fnTransferFrom: // ERC-20 and ERC-721 share it
		e = transfer(token, args.address(1), args.number(2))
		e.summary += " (or, if it is an NFT, the item of that number), out of " + args.address(0)
	case fnApprove:
		if e = approval(token, args.address(0), args.number(1)); args.number(1).BitLen() <= itemBits {
			e.summary += " (or, if it is an NFT, take the item of that number)"
		}
	case fnIncrease:
		e = approval(token, args.address(0), args.number(1))
		e.summary += ", on top of its allowance"
	case fnPermit:
		e = approval(token, args.address(1), args.number(2))
	case fnDaiPermit:
		e = approval(token, args.address(1), allOrNothing(args.number(4).Sign() != 0))
	case fnPermit2:
		e = approval(args.address(0), args.address(1), args.number(2))
	case fnApproveAll:
		e = operator(token, args.address(0), args.number(1).Sign() != 0)
	case fnItem, fnItemWithData:
		e = itemTransfer(token, args, "item "+args.number(2).String())
	case fnCopies:
		e = itemTransfer(token, args, args.number(3).String()+" of item "+args.number(2).String())
	case fnManyItems:
		_, kinds := args.array(2)
		e = itemTransfer(token, args, strconv.Itoa(kinds)+" kinds of item")
	default:
		return e, false
	}
	return e, true
}

const (
	// itemBits holds the numbers that collections commonly give their items.
	itemBits = 17
	// unlimitedBits is the narrowest type whose greatest value tokens use to mean "no limit".
	unlimitedBits = 96
)

func transfer(token, to string, amount *big.Int) effect {
	return effect{
		operation: transferToken, target: token + "#" + to, spends: spend(token, amount),
		summary: "sends " + amount.String() + " units of the token " + token + " to " + to,
	}
}

// approval counts the allowance as spent, since the spender needs nobody's leave to use it.
func approval(token, spender string, amount *big.Int) effect {
	limit := "up to " + amount.String() + " units"
	if amount.BitLen() >= unlimitedBits {
		limit = "an UNLIMITED amount"
	}
	return effect{
		operation: approveSpender, target: token + "#" + spender, spends: spend(token, amount),
		summary: "lets " + spender + " spend " + limit + " of the token " + token,
	}
}

func allOrNothing(all bool) *big.Int {
	if !all {
		return new(big.Int)
	}
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, wordSize*8), one)
}

func operator(collection, who string, approved bool) effect {
	e := approval(collection, who, allOrNothing(approved))
	if e.summary = "lets " + who + " take EVERY item of the collection " + collection; !approved {
		e.operation, e.summary = "revoke_spender", "stops "+who+" from taking items of the collection "+collection
	}
	return e
}

func itemTransfer(collection string, args tuple, what string) effect {
	to := args.address(1)
	return effect{
		operation: transferToken, target: collection + "#" + to, reach: action.ReachUncounted,
		summary: "sends " + what + " of the collection " + collection + " to " + to + ", out of " + args.address(0),
	}
}
