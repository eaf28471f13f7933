package copybook

import (
	"math"
	"strconv"
	"strings"
)

// float returns the shortest decimal that gives the stored value back.
func (d *decoder) float(it *item, src []byte) []byte {
	value, ok := hexFloat(src)
	if d.ieee {
		value, ok = ieeeFloat(d.inOrder(it, src))
	}
	if !ok {
		return nil
	}
	precision := 64
	if len(src) == 4 && float64(float32(value)) == value {
		precision = 32
	}
	if value == 0 {
		value = math.Abs(value)
	}
	start := len(d.arena)
	d.arena = strconv.AppendFloat(d.arena, value, 'f', -1, precision)
	return d.arena[start:]
}

// hexFloat reads IBM's form: a sign, an exponent of 16 biased by 64, and a fraction. COBOL stores a fraction only
// normalised, with a first hex digit that is not 0.
func hexFloat(src []byte) (float64, bool) {
	fraction := unsigned(src[1:])
	value := math.Ldexp(float64(fraction), 4*(int(src[0]&0x7F)-64)-8*(len(src)-1))
	if src[0]&0x80 != 0 {
		value = -value
	}
	return value, fraction == 0 || src[1]>>4 != 0
}

func ieeeFloat(src []byte) (float64, bool) {
	value := math.Float64frombits(unsigned(src))
	if len(src) == 4 {
		value = float64(math.Float32frombits(uint32(unsigned(src))))
	}
	return value, !math.IsNaN(value) && !math.IsInf(value, 0)
}

// plausible reports whether IEEE bytes hold a magnitude that business data has.
func plausible(src []byte) bool {
	value, ok := ieeeFloat(src)
	return ok && (value == 0 || 1e-15 < math.Abs(value) && math.Abs(value) < 1e20)
}

// ieeeWitnesses counts the distinct values that show floats to be IEEE's. Some have bytes that no IBM float has. Others
// are short decimals in IEEE's form only, which counts where most doubles are.
func ieeeWitnesses(floats [][]byte) int {
	var impossible, implausible, doubles, shorter int
	seen := map[string]bool{}
	for _, src := range floats {
		ibm, normalised := hexFloat(src)
		ieee, _ := ieeeFloat(src)
		if seen[string(src)] || ieee == 0 {
			continue
		}
		seen[string(src)] = true
		switch {
		case !plausible(src):
			implausible++
		case !normalised:
			impossible++
		case len(src) == 8:
			if doubles++; significantDigits(ibm) >= significantDigits(ieee)+5 {
				shorter++
			}
		}
	}
	switch {
	case 20*implausible > len(seen):
		return 0
	case 2*shorter > doubles:
		return impossible + shorter
	}
	return impossible
}

func significantDigits(value float64) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', 14, 64), "e")
	return len(strings.TrimRight(mantissa, "0")) - len(".")
}
