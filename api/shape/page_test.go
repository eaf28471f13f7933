package shape

import "testing"

func TestAnEmptyPageFollowsTheFirstRevision(t *testing.T) {
	if page, err := History(nil, "machine", "machine-1", 0, "1", 0); err != nil || len(page.Items) > 0 || page.More {
		t.Errorf("got %v, %v", page, err)
	}
}
