package web3

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
	"golang.org/x/crypto/sha3"
)

// The types of transaction.
const (
	legacyType = iota
	accessListType
	dynamicFeeType
	blobType
	setCodeType
)

// shapes gives each type's fields, as [item.fits] reads them. The last three are the signature.
var shapes = [...]string{
	legacyType:     "nnntnbnnn",      // nonce, price, gas, to, value, data
	accessListType: "nnnntnblnnn",    // chain, nonce, price, gas, to, value, data, access list
	dynamicFeeType: "nnnnntnblnnn",   // chain, nonce, tip, price, gas, to, value, data, access list
	blobType:       "nnnnnanblnlnnn", // the same, then the blob price and the blobs' hashes
	setCodeType:    "nnnnnanbllnnn",  // the same, then authorisations
}

const (
	addressSize    = 20
	signatureItems = 3
	gasPerBlob     = 1 << 17
)

// A signed is a transaction that was decoded from its raw form.
type signed struct {
	transaction
	// terms are the fields apart from the fees and the signature, and fees the rest but the signature.
	terms, fees []byte
}

// decodeTransaction reads a signed transaction of any type, and works out who signed it.
func decodeTransaction(raw []byte) (*signed, error) {
	kind, body := byte(legacyType), raw
	if len(raw) > 0 && raw[0] < rlpList {
		if kind, body = raw[0], raw[1:]; kind == legacyType || int(kind) >= len(shapes) {
			return nil, fmt.Errorf("its type, %#x, is not one that caveat knows", kind)
		}
	}
	list, err := decodeItem(body)
	if err != nil {
		return nil, err
	}
	// On its way to a node, a blob transaction is wrapped in a list with its blobs. It signs their hashes.
	if inner, _, _ := splitItem(list.content); kind == blobType && list.list && inner.list {
		list = inner
	}
	fields, err := list.fits(shapes[kind])
	if err != nil {
		return nil, err
	}
	tx := &signed{terms: []byte{kind}}
	if err := tx.read(kind, fields); err != nil {
		return nil, err
	}
	return tx, tx.recoverSender(kind, fields)
}

func (tx *signed) read(kind byte, fields []item) error {
	nonce, gas := 1, 4
	switch kind {
	case legacyType:
		nonce, gas = 0, 2
	case accessListType:
		gas = 3
	}
	tx.fee = new(big.Int).Mul(fields[gas-1].number(), fields[gas].number())
	if to := fields[gas+1].content; len(to) > 0 {
		tx.to = addressOf(to)
	}
	tx.value, tx.data = fields[gas+2].number(), fields[gas+3].content
	const extra = 9 // where the fields of the last two types start
	for i, field := range fields[:len(fields)-signatureItems] {
		if nonce < i && i <= gas || kind == blobType && i == extra {
			tx.fees = append(tx.fees, field.encoded...)
		} else {
			tx.terms = append(tx.terms, field.encoded...)
		}
	}
	switch kind {
	case blobType:
		hashes, err := fields[extra+1].items()
		blobGas := big.NewInt(int64(len(hashes)) * gasPerBlob)
		tx.fee.Add(tx.fee, blobGas.Mul(blobGas, fields[extra].number()))
		return err
	case setCodeType:
		return tx.readAuthorisations(fields[extra])
	}
	return nil
}

func (tx *signed) readAuthorisations(list item) error {
	all, err := list.items()
	for _, each := range all {
		fields, err := each.fits("nannnn") // chain, code, nonce and a signature
		if err != nil {
			return err
		}
		tx.delegates = append(tx.delegates, addressOf(fields[1].content))
	}
	return err
}

// recoverSender also finds the chain, which a legacy transaction keeps in its signature.
func (tx *signed) recoverSender(kind byte, fields []item) error {
	const unprotected, protected = 27, 35 // what a legacy v starts from, before and since EIP-155
	unsigned, signature := fields[:len(fields)-signatureItems], fields[len(fields)-signatureItems:]
	var content, prefix []byte
	for _, field := range unsigned {
		content = append(content, field.encoded...)
	}
	parity := signature[0].number()
	switch {
	case kind != legacyType:
		tx.chain, prefix = fields[0].number().String(), []byte{kind}
	case parity.Cmp(big.NewInt(protected)) >= 0:
		chain, _ := new(big.Int).DivMod(new(big.Int).Sub(parity, big.NewInt(protected)), big.NewInt(2), parity)
		tx.chain, content = chain.String(), append(append(content, encodeNumber(chain)...), rlpString, rlpString)
	default:
		parity.Sub(parity, big.NewInt(unprotected))
	}
	if parity.Sign() >= 0 && parity.BitLen() <= 1 {
		compact := slices.Concat([]byte{unprotected + byte(parity.Bit(0))}, padded(signature[1].number()), padded(signature[2].number()))
		if key, _, err := ecdsa.RecoverCompact(compact, keccak(append(prefix, encodeList(content)...))); err == nil {
			tx.from = addressOf(keccak(key.SerializeUncompressed()[1:])[wordSize-addressSize:])
			return nil
		}
	}
	return errSignature
}

var errSignature = errors.New("its signature is not valid")

func keccak(data []byte) []byte {
	hash := sha3.NewLegacyKeccak256()
	hash.Write(data)
	return hash.Sum(nil)
}
