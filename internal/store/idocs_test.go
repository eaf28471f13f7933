package store

import (
	"fmt"
	"testing"
)

func TestAnIDocIsKnownToTheRestOfItsGroup(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		inbox := must(open()).Inbox
		for _, size := range []int{1, 100} {
			packet := func(client string) (idocs []IDoc) {
				for i := range size {
					idocs = append(idocs, IDoc{Sender: "erp", Client: client, Number: fmt.Sprint(size + i), Digest: []byte{1}})
				}
				return idocs
			}
			must(0, inbox.together(func(g *group) error {
				g.addIDocs(&Receipt{ID: 7, Feed: "things"}, packet("100"))
				if known := must(g.knownIDocs(packet("100"))); len(known) != size || known[fmt.Sprint(size)].Load != 7 {
					t.Errorf("of %d IDocs, these are known: %v", size, map[string]IDoc(known))
				}
				if known := must(g.knownIDocs(packet("200"))); known != nil {
					t.Errorf("%d IDocs of another client are known", len(known))
				}
				return nil
			}))
		}
	})
}
