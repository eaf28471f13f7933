package feed

import (
	"fmt"
	"slices"
	"strings"
)

type condition struct {
	Condition
	slot          int
	texts, folded []string
}

func newCondition(declared Condition, slot int) condition {
	c := condition{Condition: declared, slot: slot, texts: slices.Concat(declared.Is, declared.IsNot)}
	for _, text := range c.texts {
		c.folded = append(c.folded, fold(text))
	}
	return c
}

func (c *condition) holds(in fields) bool {
	if slices.Contains(c.texts, in[c.slot].text) {
		return c.Is != nil
	}
	text := foldWidth(in[c.slot].text)
	return slices.ContainsFunc(c.folded, func(listed string) bool { return strings.EqualFold(listed, text) }) == (c.Is != nil)
}

func (c *condition) String() string {
	if c.Is != nil {
		return fmt.Sprintf("%s is one of %q", c.Field, c.texts)
	}
	return fmt.Sprintf("%s is none of %q", c.Field, c.texts)
}

// firstHolding returns the first condition that holds on a field which the row states, or nil.
func firstHolding(conditions []condition, in fields) *condition {
	for i := range conditions {
		if in[conditions[i].slot].stated && conditions[i].holds(in) {
			return &conditions[i]
		}
	}
	return nil
}
