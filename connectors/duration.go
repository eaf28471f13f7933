package connectors

import (
	"fmt"
	"time"
)

// Duration reads a setting such as 90s or 1h30m, which is the usual one if it is left out.
func Duration(setting string, usual time.Duration) (time.Duration, error) {
	if setting == "" {
		return usual, nil
	}
	d, err := time.ParseDuration(setting)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time such as 30s, 10m or 2h", setting)
	}
	return d, nil
}
