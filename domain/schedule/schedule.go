// Package schedule says when recurring work is due.
package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A Cron is five fields (minute, hour, day, month, weekday), or a word such as @daily or "@every 5m". A time zone may go
// before it, as in "TZ=Asia/Tokyo 30 5 * * *".
type Cron string

// A Schedule is a Cron in its time zone.
type Schedule struct{ cron cron.Schedule }

// In reads the expression, in the given zone unless it names its own.
func (c Cron) In(zone *time.Location) (Schedule, error) {
	text := strings.TrimSpace(string(c))
	if !strings.HasPrefix(text, "TZ=") && !strings.HasPrefix(text, "CRON_TZ=") {
		text = "TZ=" + zone.String() + " " + text
	}
	parsed, err := cron.ParseStandard(text + " ")
	if err != nil {
		return Schedule{}, fmt.Errorf(`%q is not a schedule such as "30 5 * * *": %w`, c, err)
	}
	if parsed.Next(time.Now()).IsZero() {
		return Schedule{}, fmt.Errorf("the schedule %q names no day on the calendar", c)
	}
	return Schedule{parsed}, nil
}

// Next returns the first time after the given one at which it is due. A time that the clocks skip is due when they land.
func (s Schedule) Next(after time.Time) time.Time {
	next := s.cron.Next(after)
	spec, byClock := s.cron.(*cron.SpecSchedule)
	if !byClock {
		return next
	}
	for at := after.In(spec.Location); ; {
		_, jump := at.ZoneBounds()
		if jump.IsZero() || !jump.Before(next) {
			return next
		}
		_, before := at.Zone()
		_, since := jump.Zone()
		unmoved := *spec
		unmoved.Location = time.FixedZone("", before)
		if unmoved.Next(jump.Add(-time.Second)).Before(jump.Add(time.Duration(since-before) * time.Second)) {
			return jump
		}
		at = jump
	}
}
