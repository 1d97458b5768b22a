// Package wei reads and spells amounts of a coin or a token, which are whole numbers of its smallest unit.
package wei

import (
	"math/big"
	"strconv"
	"strings"
)

const (
	// Bits is the width of every amount on an Ethereum chain.
	Bits = 256
	// longest is well past the 78 digits of the greatest amount.
	longest       = 100
	etherDecimals = 18
	gweiDecimals  = 9
)

// Parse reads "1000", "0x3e8", "250e6", "20 gwei" or "0.5 ether". It returns nil for anything
// else, and for what is negative, too large or not whole.
func Parse(text string) *big.Int {
	if len(text) > longest {
		return nil
	}
	text = strings.ToLower(text)
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		return number(digits, 16)
	}
	text, shift := cutUnit(text)
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok {
		places, err := strconv.ParseUint(exponent, 10, 8)
		if err != nil {
			return nil
		}
		text, shift = mantissa, shift+int(places)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > shift || whole+fraction == "" {
		return nil
	}
	return number(whole+fraction+strings.Repeat("0", shift-len(fraction)), 10)
}

func cutUnit(text string) (rest string, decimals int) {
	for _, unit := range [...]struct {
		name     string
		decimals int
	}{{"ether", etherDecimals}, {"eth", etherDecimals}, {"gwei", gweiDecimals}, {"wei", 0}} {
		if rest, ok := strings.CutSuffix(text, unit.name); ok {
			return strings.TrimSuffix(rest, " "), unit.decimals
		}
	}
	return text, 0
}

func number(digits string, base int) *big.Int {
	n, ok := new(big.Int).SetString(digits, base)
	if !ok || strings.ContainsAny(digits, "+-") || n.BitLen() > Bits {
		return nil
	}
	return n
}

// Ether spells an amount in whole coins, exactly.
func Ether(amount *big.Int) string {
	digits := amount.String()
	digits = strings.Repeat("0", max(0, etherDecimals+1-len(digits))) + digits
	point := len(digits) - etherDecimals
	return strings.TrimSuffix(strings.TrimRight(digits[:point]+"."+digits[point:], "0"), ".")
}

// IsAddress reports whether text is 0x and forty hexadecimal digits.
func IsAddress(text string) bool {
	digits, ok := strings.CutPrefix(text, "0x")
	return ok && len(digits) == 40 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}
