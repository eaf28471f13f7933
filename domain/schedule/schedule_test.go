package schedule

import (
	"testing"
	"time"
)

func TestNext(t *testing.T) {
	tokyo, _ := time.LoadLocation("Asia/Tokyo")
	for _, c := range []struct{ cron, after, want string }{
		{"30 5 * * *", "2026-03-01T00:00:00Z", "2026-03-01T20:30:00Z"},
		{"TZ=UTC 30 5 * * *", "2026-03-01T00:00:00Z", "2026-03-01T05:30:00Z"},
		{"@every 90s", "2026-03-01T00:00:00Z", "2026-03-01T00:01:30Z"},
		{"@daily", "2026-03-01T00:00:00Z", "2026-03-01T15:00:00Z"},
		// Berlin has no 02:30 on that day.
		{"TZ=Europe/Berlin 30 2 * * *", "2026-03-28T12:00:00Z", "2026-03-29T01:00:00Z"},
		{"TZ=Europe/Berlin 30 2 * * *", "2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z"},
		{"TZ=Europe/Berlin 30 4 * * *", "2026-03-28T12:00:00Z", "2026-03-29T02:30:00Z"},
	} {
		s, err := Cron(c.cron).In(tokyo)
		if err != nil {
			t.Fatal(err)
		}
		after, _ := time.Parse(time.RFC3339, c.after)
		if got := s.Next(after).UTC().Format(time.RFC3339); got != c.want {
			t.Errorf("%s after %s: got %s, want %s", c.cron, c.after, got, c.want)
		}
	}
	for _, bad := range []Cron{"", "TZ=UTC", "TZ=Nowhere * * * * *", "0 0 30 2 *", "5 o'clock"} {
		if _, err := bad.In(tokyo); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
