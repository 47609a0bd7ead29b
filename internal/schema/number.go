package schema

import (
	"encoding/json"
	"math"
	"math/big"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxExactInteger is where float64 starts to skip integers.
const maxExactInteger = 1 << 53

// copyNumberRules sets the rules on numbers. The library holds them as
// float64, so the server's own digits go to s.Extra for messages.
func copyNumberRules(s *jsonschema.Schema, k keywords) {
	s.Extra = map[string]any{}
	copyBound(s, k, "minimum", "exclusiveMinimum", math.Inf(-1))
	copyBound(s, k, "maximum", "exclusiveMaximum", math.Inf(1))

	// The library divides floats, which is right only for modest integers.
	if step, ok := count(k["multipleOf"]); ok && *step > 0 {
		s.Extra["multipleOf"] = k["multipleOf"]
		s.AllOf = append(s.AllOf, &jsonschema.Schema{
			If:   &jsonschema.Schema{Minimum: new(float64(-maxExactInteger)), Maximum: new(float64(maxExactInteger))},
			Then: &jsonschema.Schema{MultipleOf: new(float64(*step))},
		})
	}
}

// copyBound sets the limits on one side; outward is the infinity on that side.
func copyBound(s *jsonschema.Schema, k keywords, inclusive, exclusive string, outward float64) {
	if k[exclusive] == true { // draft-04
		k = keywords{exclusive: k[inclusive]}
	}
	for _, keyword := range []string{inclusive, exclusive} {
		bound, ok := rational(k[keyword])
		if !ok {
			continue
		}
		// Round outward, so that a value on the true bound is never refused.
		limit, exact := bound.Float64()
		if !exact && !math.IsInf(limit, 0) && (new(big.Rat).SetFloat64(limit).Cmp(bound) < 0) == (outward > 0) {
			limit = math.Nextafter(limit, outward)
		}
		if math.IsInf(limit, 0) {
			continue
		}
		rule := &jsonschema.Schema{}
		switch open := keyword == exclusive || !exact; {
		case outward < 0 && open:
			rule.ExclusiveMinimum = &limit
		case outward < 0:
			rule.Minimum = &limit
		case open:
			rule.ExclusiveMaximum = &limit
		default:
			rule.Maximum = &limit
		}
		if keyword == exclusive && !exact {
			rule.Not = &jsonschema.Schema{Const: new(k[keyword])}
		}
		s.AllOf = append(s.AllOf, rule)
		s.Extra[keyword] = k[keyword]
	}
}

func rational(value any) (*big.Rat, bool) {
	number, ok := value.(json.Number)
	if !ok {
		return nil, false
	}
	return new(big.Rat).SetString(number.String())
}

// count reads a length or the like, also when written as 5.0.
func count(value any) (*int, bool) {
	n, ok := rational(value)
	if !ok || !n.IsInt() || n.Sign() < 0 || n.Num().BitLen() > 31 {
		return nil, false
	}
	return new(int(n.Num().Int64())), true
}
