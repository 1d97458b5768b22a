package interp

import (
	"math"
	"math/big"
)

// exactPower returns a**b for a positive a, correctly rounded as C libraries
// give it. math.Pow can be several units off in the last place, which would show
// in something as plain as 1.05 ** 10.
func exactPower(a, b float64) float64 {
	if a == 1 {
		return 1
	}
	const precision = 160
	number := func(f float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(f) }
	result, base := number(1), number(a)
	whole, fraction := math.Modf(math.Abs(b))
	for n := uint64(whole); n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, base)
		}
		base.Mul(base, base)
	}
	// Each binary digit of the fraction stands for one more square root.
	for root, digits := number(a), 0; fraction > 0 && digits < 100; digits++ {
		root.Sqrt(root)
		if fraction *= 2; fraction >= 1 {
			fraction--
			result.Mul(result, root)
		}
	}
	if b < 0 {
		result.Quo(number(1), result)
	}
	f, _ := result.Float64()
	return f
}
