package web3_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat"
	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
	"github.com/caveat-gate/caveat/internal/normalize/web3"
)

// A chain judges calls written as "METHOD PARAMS", in which $A, $B and $T are addresses, $S signs, and <name> is a vector.
type chain struct {
	*gatetest.Place
	*strings.Replacer
}

func newChain(t testing.TB) chain {
	pairs := []string{
		"$A", "0x" + strings.Repeat("aa", 20), "$B", "0x" + strings.Repeat("bb", 20), "$T", "0x" + strings.Repeat("cc", 20),
		"$S", "0x9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f",
	}
	for name, data := range web3.Vectors(t) {
		pairs = append(pairs, "<"+name+">", data)
	}
	return chain{gatetest.New(t), strings.NewReplacer(pairs...)}
}

func (c chain) event(text string) caveat.Event {
	text = c.Replace(text)
	event := caveat.Event{Runtime: action.RuntimeWeb3, Cwd: c.Project}
	switch method, params, _ := strings.Cut(text, " "); {
	case method == "cast" || method == "curl":
		event.Runtime, event.Command = action.RuntimeShell, text
	case text[0] == '[' || text[0] == '{':
		event.Body = text
	default:
		event.Method, event.Params = method, []byte(params)
	}
	return event
}

func (c chain) judge(text string) caveat.Verdict { return c.Gate.Explain(c.event(text)) }

func raw(name string) string     { return `eth_sendRawTransaction ["<` + name + `>"]` }
func onToken(name string) string { return `eth_sendTransaction [{"to":"$T","data":"<` + name + `>"}]` }

func operation(name string) string {
	return `eth_sendUserOperation [{"sender":"$S","nonce":"0x1","callData":"<` + name + `>","signature":"0x01"},"$B"]`
}

func typed(kind, fields, message string) string {
	var types []string
	for field := range strings.FieldsSeq(fields) {
		name, of, _ := strings.Cut(field, ":")
		types = append(types, fmt.Sprintf(`{"name":%q,"type":%q}`, name, of))
	}
	return `eth_signTypedData_v4 ["$S",` + strconv.Quote(fmt.Sprintf(`{"primaryType":%q,"domain":{"chainId":1,"verifyingContract":"$T"},"message":%s,`+
		`"types":{"Grant":[{"name":"token","type":"address"},{"name":"amount","type":"uint160"}],%[1]q:[%[3]s]}}`, kind, message, strings.Join(types, ","))) + "]"
}

func TestSummaries(t *testing.T) {
	const (
		paid   = "sends 1 ETH to $A on Ethereum (chain 1), from $S, for a fee of at most "
		tokens = "sends 5 units of the token $T to $A"
	)
	c := newChain(t)
	for text, want := range map[string]string{
		raw("legacy"): paid + "0.000021 ETH", raw("2930"): paid + "0.000021 ETH", raw("1559"): paid + "0.000021 ETH",
		raw("4844"): paid + "0.000152072 ETH", raw("4844-wrapped"): paid + "0.000152072 ETH",
		raw("unprotected"): "sends 1 ETH to $A, from $S", raw("7702"): "hands an account to the code at $B",
		raw("creation"): "deploys a contract", raw("1559-token"): tokens, raw("1559-base"): "on Base (chain 8453), from $S",
		`eth_sendRawTransaction ["0x02f8"]`: "cannot read", `eth_sendRawTransaction ["<1559>00"]`: "more bytes follow", `eth_sendRawTransaction []`: "cannot read",
		`eth_sendBundle [{"txs":["<1559>","<1559-token>"]}]`: tokens,

		onToken("transfer"): tokens, onToken("transferFrom"): tokens, onToken("approve"): "lets $A spend up to 5000000 units of the token $T",
		onToken("approve-all"): "lets $A spend an UNLIMITED amount", onToken("operator"): "lets $A take EVERY item", onToken("permit"): "lets $A spend up to 5 ",
		onToken("721"): "sends item 9 of the collection $T to $A", onToken("1155"): "sends 3 of item 9", onToken("1155-batch"): "sends 2 kinds of item",
		onToken("multicall"): tokens, onToken("execute"): tokens, onToken("handleOps"): tokens + ", from $B",
		`eth_sendTransaction [{"to":"$T","input":"0xa9059cbb00"}]`:                                                  "cut short",
		`eth_sendTransaction [{"to":"$T","data":"0x12345678"}]`:                                                     "calls the function 0x12345678 on $T",
		`eth_signTransaction [{"to":"$A","value":"0x1"}]`:                                                           "signs, for anyone to submit",
		`wallet_sendCalls [{"chainId":"0x89","calls":[{"to":"$T","data":"<transfer>"},{"to":"$A","value":"0x1"}]}]`: "0.000000000000000001 POL to $A",

		operation("execute"): tokens + ", from $S", operation("batch"): tokens, operation("batch-values"): "sends 1 ETH to $B", operation("batch-calls"): "sends 1 ETH to $B",
		operation("7579"): tokens, operation("7579-batch"): "sends 1 ETH to $B", operation("safe"): tokens,
		operation("safe-delegate"): "all the rights of the account", operation("permit"): "cannot read",

		typed("Permit", "spender:address value:uint256", `{"spender":"$A","value":9007199254740993}`):                       "lets $A spend up to 9007199254740993 units",
		typed("Permit", "spender:address allowed:bool", `{"spender":"$A","value":1,"allowed":true}`):                        "UNLIMITED",
		typed("Permit", "spender:address amount:uint256", `{"spender":"$A","value":1,"amount":500}`):                        "typed data of the kind",
		typed("PermitBatch", "spender:address details:Grant[]", `{"spender":"$A","details":[{"token":"$B","amount":"7"}]}`): "up to 7 units of the token $B",
		typed("TransferWithAuthorization", "to:address value:uint256", `{"to":"$A","value":"5"}`):                           tokens,
		`personal_sign ["0x68690a1b","$S"]`:                         `signs the message "hi\n\x1b"`,
		`personal_sign ["0x` + strings.Repeat("fe", 32) + `","$S"]`: "not text", `eth_sign ["$S","0x01"]`: "raw bytes",
		"eth_getRich []": "does not know to be a read", "ETH_SENDTRANSACTION []": "cannot read",
	} {
		v := c.judge(text)
		says := func(a action.Action) bool {
			return a.Category == action.Web3Settlement && strings.Contains(a.Summary, c.Replace(want))
		}
		if v.Decision != action.Ask || !slices.ContainsFunc(v.Act.Actions, says) {
			t.Errorf("%s: want a question that says %q, got %s: %s", text, want, v.Decision, v.Reason)
		}
	}
}

func TestOnlyReadsPass(t *testing.T) {
	c := newChain(t)
	for _, text := range []string{`eth_call [{"to":"$T","data":"<transfer>"},"latest"]`, "eth_chainId", `[{"method":"eth_blockNumber"},{"method":"net_version"}]`} {
		if v := c.judge(text); v.Decision != action.Allow {
			t.Errorf("%s: %s", text, v.Reason)
		}
	}
	for _, text := range []string{
		"admin_addPeer []", "admin_nodeInfo", "debug_setHead []", "anvil_setBalance []", "evm_mine", "personal_unlockAccount []", "miner_start",
		`[{"method":"eth_blockNumber"},{"method":"eth_sendRawTransaction","params":["<1559>"]}]`, `eth_sendTransaction {"to":"$A"}`,
	} {
		if v := c.judge(text); v.Decision != action.Ask {
			t.Errorf("%s: got %s", text, v.Decision)
		}
	}
}

func TestAmbiguityIsRefused(t *testing.T) {
	c := newChain(t)
	for _, text := range []string{
		`eth_sendTransaction [{"to":"$A","to":"$B"}]`, `eth_sendTransaction [{"to":"$A","To":"$B"}]`, `eth_sendTransaction [{"to":"$A","VALUE":"0x1"}]`,
		`eth_sendTransaction [{"to":"$A","gaſ":"0x1"}]`, `eth_sendTransaction [{"to":"$T","data":"0x","input":"<transfer>"}]`,
		`eth_sendTransaction [{"to":"$A","value":1e18}]`, `eth_sendUserOperation [{"sender":"$A","calldata":"0x01"}]`,
		`{"method":"eth_call","method":"eth_sendTransaction"}`, `{"method":"eth_call","Method":"eth_sendTransaction"}`,
		`{"method":"eth_call"}{"method":"eth_sendTransaction"}`, `[]`, `[[{"method":"eth_sendTransaction"}]]`, `[null]`,
		"eth_sendTransaction " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
	} {
		if v := c.judge(text); v.Decision != action.Block || v.Err == nil {
			t.Errorf("%s: got %s. %s", text, v.Decision, v.Reason)
		}
	}
}

func TestOneEffectKey(t *testing.T) {
	c, seen := newChain(t), map[string]bool{}
	for _, spellings := range [][]string{
		{
			raw("legacy"), raw("1559"), `eth_sendTransaction [{"to":"$A","value":"0xde0b6b3a7640000"}]`, "cast send $A --value 1ether",
			`curl https://rpc.example.com -d '{"jsonrpc":"2.0","method":"eth_sendRawTransaction","params":["<1559>"]}'`,
			"cast publish <2930>", `wallet_sendCalls [{"calls":[{"to":"$A","value":"0xde0b6b3a7640000"}]}]`,
		},
		{
			raw("1559-token"), onToken("transfer"), operation("execute"), `cast send $T "transfer(address to, uint amount)" $A 5`,
			"cast send $T <transfer>", "cast erc20 transfer $T $A 5",
		},
		{onToken("approve"), `cast send $T "approve(address,uint256)(bool)" $A 5e6`},
		{onToken("1155-batch"), onToken("721"), `cast send $T "safeTransferFrom(address,address,uint256,uint256,bytes)" $B $A 9 3 0x01`, raw("1559-token")},
		{`eth_sendTransaction [{"to":"$B","data":"0x12345678"}]`, `cast send $B "mint(string)" x`},
	} {
		key := c.judge(spellings[0]).EffectKey
		seen[key] = true
		for _, text := range spellings {
			if v := c.judge(text); v.EffectKey != key || v.Decision != action.Ask {
				t.Errorf("%s has another effect than %s: %s", text, spellings[0], v.Reason)
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("paying, sending tokens, approving and calling have %d keys", len(seen))
	}
}

func TestFingerprints(t *testing.T) {
	c := newChain(t)
	for _, pair := range [][2]string{
		{`eth_sendTransaction [{"to":"$T","value":"0x0A","input":"0xAB"}]`, `eth_sendTransaction [{"data":"0xab", "value":"0xa", "to":"0x` + strings.Repeat("Cc", 20) + `"}]`},
		{raw("1559"), `[{"id":1,"method":"eth_chainId"},{"id":2,"method":"eth_sendRawTransaction","params":["<1559>"]}]`},
	} {
		if c.judge(pair[0]).Fingerprint != c.judge(pair[1]).Fingerprint {
			t.Errorf("%s and %s differ", pair[0], pair[1])
		}
	}
	texts := []string{`eth_signTransaction [{"to":"$A"}]`, `eth_sendTransaction [{"to":"$A"},"more"]`}
	for _, member := range []string{"", `,"value":"0x1"`, `,"value":"1"`, `,"chainId":"0x1"`, `,"data":"0x01"`, `,"nonce":"0x1"`, `,"gas":"0x1"`, `,"from":"$B"`, `,"x":1`, `,"x":"1"`} {
		texts = append(texts, `eth_sendTransaction [{"to":"$A"`+member+`}]`)
	}
	for name := range web3.Vectors(t) {
		if name != "4844-wrapped" {
			texts = append(texts, raw(name), onToken(name), operation(name))
		}
	}
	seen := map[string]string{}
	for _, text := range texts {
		for _, id := range []uint64{0, 1, 10} {
			event := c.event(text)
			event.Chain = id
			v := c.Gate.Explain(event)
			if twin, ok := seen[v.Fingerprint]; ok || v.Err != nil {
				t.Errorf("%s on chain %d has the fingerprint of %s (%v)", text, id, twin, v.Err)
			}
			seen[v.Fingerprint] = text
		}
	}
}

func TestFeeAllowanceFreesOnlyTheFee(t *testing.T) {
	c := newChain(t)
	allowed := func(name string) string {
		event := c.event(raw(name))
		event.FeeAllowance = "0.001 ether"
		return c.Gate.Explain(event).Fingerprint
	}
	for name, same := range map[string]bool{"1559-dearer": true, "1559-dearest": false, "1559-next": false, "1559-base": false, "1559-other-signer": false} {
		if (allowed(name) == allowed("1559")) != same {
			t.Errorf("%s: want the same act: %v", name, same)
		}
	}
}

func TestSecretsStayOut(t *testing.T) {
	c, key := newChain(t), strings.Repeat("4c0883a6", 8)
	for _, text := range []string{
		`personal_sendTransaction [{"to":"$A"},"opensesame"]`, `personal_importRawKey ["` + key + `","opensesame"]`,
		`personal_sign ["password: opensesame","$S"]`, `personal_sign ["mine is 0x` + key + `","$S"]`,
	} {
		event := c.event(text)
		event.URL = "https://rpc.example.com/v2/opensesame"
		v := c.Gate.Explain(event)
		if all := fmt.Sprint(v.Reason, v.Act, v.Command(), v.Gaps); strings.Contains(all, "opensesame") || strings.Contains(all, key[:16]) {
			t.Errorf("%s shows its secret: %s", text, all)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	c := newChain(b)
	for name, text := range map[string]string{
		"read": `eth_getBalance ["$A","latest"]`, "raw": raw("1559-token"), "operation": operation("batch-calls"),
		"megabyte": `eth_sendTransaction [{"to":"$A","data":"0x` + strings.Repeat("ab", 1<<19) + `"}]`,
	} {
		event := c.event(text)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.Gate.Explain(event)
			}
		})
	}
}
