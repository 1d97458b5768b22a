package attest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/receipt"
)

// cryptosuite signs canonical JSON, so that neither side needs a JSON-LD processor or the network.
const cryptosuite = "eddsa-jcs-2022"

// A proof is a W3C Data Integrity proof.
type proof struct {
	Context     jsontext.Value `json:"@context"`
	Type        string         `json:"type"`
	Cryptosuite string         `json:"cryptosuite"`
	Created     string         `json:"created"`
	Method      string         `json:"verificationMethod"`
	Purpose     string         `json:"proofPurpose"`
	Value       string         `json:"proofValue,omitzero"`
}

// did names an Ed25519 key, which is in hex, and then the key as a verification method.
func did(key string) (issuer, method string) {
	// The prefix is the multicodec of such a key.
	raw, _ := hex.DecodeString("ed01" + key)
	issuer = "did:key:" + multibase(raw)
	return issuer, issuer + "#" + multibase(raw)
}

func issueCredential(claim Claim, signer receipt.Signer) ([]byte, error) {
	issuer, method := did(claim.Key)
	context := jsontext.Value(`["https://www.w3.org/ns/credentials/v2","https://www.w3.org/ns/credentials/undefined-terms/v2"]`)
	now := time.Now().UTC().Format(time.RFC3339)
	credential := map[string]any{
		"@context": context, "type": []string{"VerifiableCredential", "LogAttestation"}, "issuer": issuer, "validFrom": now, "credentialSubject": claim,
	}
	p := proof{context, "DataIntegrityProof", cryptosuite, now, method, "assertionMethod", ""}
	message, err := p.signed(credential)
	if err != nil {
		return nil, err
	}
	p.Value = multibase(signer.Sign(message))
	credential["proof"] = p
	return canonical(credential)
}

// signed returns the digests of the proof's options and of the credential, which lacks its proof.
func (p proof) signed(credential any) ([]byte, error) {
	p.Value = ""
	options, optionsErr := canonical(p)
	document, documentErr := canonical(credential)
	first, second := sha256.Sum256(options), sha256.Sum256(document)
	return slices.Concat(first[:], second[:]), errors.Join(optionsErr, documentErr)
}

func verifyCredential(credential map[string]jsontext.Value) (claim Claim, err error) {
	var p proof
	var issuer string
	if err := errors.Join(strictly(credential["proof"], &p), strictly(credential["credentialSubject"], &claim), json.Unmarshal(credential["issuer"], &issuer)); err != nil {
		return claim, err
	}
	if own, method := did(claim.Key); issuer != own || p.Method != method || p.Cryptosuite != cryptosuite {
		return claim, errors.New("its issuer and proof are not those of the key that it names")
	}
	delete(credential, "proof")
	message, err := p.signed(credential)
	if err != nil {
		return claim, err
	}
	return claim, claim.verify(message, fromMultibase(p.Value))
}

// math/big has base 58, with other digits than Bitcoin's.
const (
	bigDigits     = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"
	bitcoinDigits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
)

func respell(text, from, to string) string {
	return strings.Map(func(digit rune) rune {
		if at := strings.IndexRune(from, digit); at >= 0 {
			return rune(to[at])
		}
		return '?'
	}, text)
}

// multibase spells bytes, not all zero, in base58-btc.
func multibase(raw []byte) string {
	number := new(big.Int).SetBytes(raw)
	zeros := strings.Repeat("0", len(raw)-len(number.Bytes()))
	return "z" + respell(zeros+number.Text(len(bigDigits)), bigDigits, bitcoinDigits)
}

// fromMultibase returns nil for anything but a signature's length or so in base58-btc.
func fromMultibase(text string) []byte {
	digits, prefixed := strings.CutPrefix(text, "z")
	if !prefixed || len(digits) > 100 {
		return nil
	}
	number, ok := new(big.Int).SetString(respell(digits, bitcoinDigits, bigDigits), len(bigDigits))
	if !ok {
		return nil
	}
	return append(make([]byte, len(digits)-len(strings.TrimLeft(digits, "1"))), number.Bytes()...)
}
