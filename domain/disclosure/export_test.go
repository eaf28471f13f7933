package disclosure

import "testing"

// WithoutSecondarySuppression switches it off until the test ends.
func WithoutSecondarySuppression(t *testing.T) {
	secondarySuppression = false
	t.Cleanup(func() { secondarySuppression = true })
}
