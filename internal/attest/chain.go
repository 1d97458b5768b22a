package attest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/receipt"
)

// A transaction is where a digest is anchored. Its members are spelt as a node spells them.
type transaction struct {
	Chain string `json:"chain_id"`
	Hash  string `json:"transaction"`
	From  string `json:"from"`
}

// callData is all that goes on the chain. The word in front tells it from a call of a contract.
func callData(digest receipt.Hash) string { return fmt.Sprintf("0x%x%s", "caveat/1", digest) }

// A node is the JSON-RPC endpoint of a wallet or a chain.
type node string

func (n node) call(ctx context.Context, result any, method string, params ...any) error {
	request, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return err
	}
	var answer struct {
		Result jsontext.Value `json:"result"`
		Error  *struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	text, err := post(ctx, string(n), "application/json", request)
	switch {
	case err != nil:
	case json.Unmarshal(text, &answer) != nil:
		err = errors.New("its answer is not JSON-RPC")
	case answer.Error != nil:
		err = fmt.Errorf("it refused: %.300s", answer.Error.Message)
	default:
		err = json.Unmarshal(answer.Result, result)
	}
	if err != nil {
		return fmt.Errorf("the chain's endpoint failed at %s: %w", method, err)
	}
	return nil
}

// anchor has a wallet send the digest from an account to itself, with no value, and waits for a block to hold it.
func anchor(ctx context.Context, address, from string, digest receipt.Hash) (t transaction, err error) {
	wallet := node(address)
	if err := wallet.call(ctx, &t.Chain, "eth_chainId"); err != nil {
		return t, err
	}
	if t.From = from; from == "" {
		var accounts []string
		if err := wallet.call(ctx, &accounts, "eth_accounts"); err != nil {
			return t, err
		}
		if len(accounts) == 0 {
			return t, errors.New("the endpoint has no account to send from; name that of a wallet, since caveat holds no chain key")
		}
		t.From = accounts[0]
	}
	if err := wallet.call(ctx, &t.Hash, "eth_sendTransaction", map[string]string{"from": t.From, "to": t.From, "value": "0x0", "data": callData(digest)}); err != nil {
		return t, err
	}
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if _, err = t.block(ctx, wallet, digest); !errors.Is(err, errPending) && ctx.Err() == nil {
			return t, err
		}
		select {
		case <-ctx.Done():
			return t, fmt.Errorf("transaction %.66s was sent, but no block held it within %v", t.Hash, patience)
		case <-time.After(pause):
		}
	}
}

var errPending = errors.New("no block of that chain holds its transaction")

// block returns the number of the block that holds the transaction, if that carries the digest.
func (t transaction) block(ctx context.Context, chain node, digest receipt.Hash) (string, error) {
	var sent struct {
		Block string `json:"blockNumber"`
		From  string `json:"from"`
		Input string `json:"input"`
	}
	switch err := chain.call(ctx, &sent, "eth_getTransactionByHash", t.Hash); {
	case err != nil:
		return "", err
	case sent.Block == "":
		return "", errPending
	case !strings.EqualFold(sent.Input, callData(digest)) || !strings.EqualFold(sent.From, t.From):
		return "", errors.New("its transaction does not carry its digest, or is from another account")
	}
	return sent.Block, nil
}

func (t transaction) check(ctx context.Context, address string, digest receipt.Hash) ([]string, error) {
	named := fmt.Sprintf("transaction %.66s from %.42s on chain %d", t.Hash, t.From, quantity(t.Chain))
	if address == "" {
		return []string{named, "NOT CHECKED: that the chain holds it; name a node with --url"}, nil
	}
	var id string
	if err := node(address).call(ctx, &id, "eth_chainId"); err != nil {
		return nil, err
	}
	if quantity(id) != quantity(t.Chain) {
		return nil, fmt.Errorf("it is anchored on chain %d, and the node serves chain %d", quantity(t.Chain), quantity(id))
	}
	number, err := t.block(ctx, node(address), digest)
	if err != nil {
		return nil, err
	}
	var block struct {
		Timestamp string `json:"timestamp"`
	}
	err = node(address).call(ctx, &block, "eth_getBlockByNumber", number, false)
	return []string{named, fmt.Sprintf("block %d holds it, from %s", quantity(number), time.Unix(quantity(block.Timestamp), 0).UTC().Format(time.RFC3339))}, err
}

func quantity(text string) int64 {
	value, _ := strconv.ParseInt(text, 0, 64)
	return value
}
