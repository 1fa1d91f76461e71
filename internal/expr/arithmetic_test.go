package expr

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestIntegersWrapAndKnowWhenTheyAreExact(t *testing.T) {
	remainder := func(_, x, y *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Rem(x.Num(), y.Num())) }
	operators := []struct {
		Arithmetic
		exactly func(z, x, y *big.Rat) *big.Rat
	}{{Sum, (*big.Rat).Add}, {Difference, (*big.Rat).Sub}, {Product, (*big.Rat).Mul}, {Quotient, (*big.Rat).Quo}, {Remainder, remainder}}
	integers := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{0, 1, -1, 2, 1 << 31, 1 << 32, -1 << 32, math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		operands := rapid.SliceOfN(integers, 6, 6).Draw(t, "operands")
		for i, op := range operators {
			for _, x := range operands {
				for _, y := range operands {
					want, wantExact := int64(0), false
					if y != 0 || !op.Divides {
						result := op.exactly(new(big.Rat), big.NewRat(x, 1), big.NewRat(y, 1))
						whole := new(big.Int).Quo(result.Num(), result.Denom())
						want, wantExact = wrapped(whole), result.IsInt() && whole.IsInt64()
					}
					if got, exact := op.Integers(x, y); got != want || exact != wantExact {
						t.Fatalf("operator %d of %d and %d gives %d, %t; want %d, %t", i, x, y, got, exact, want, wantExact)
					}
				}
			}
		}
	})
}

func wrapped(n *big.Int) int64 {
	return int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}
