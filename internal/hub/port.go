package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/idoc"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// MaxPacketBytes is the most that one request to the port holds, once unpacked.
const MaxPacketBytes = 64 << 20

// Pushed is what became of a packet of IDocs.
type Pushed struct {
	// Root is the element around its IDocs, and SOAP says that it came in an envelope.
	Root string
	SOAP bool
	// IDocs are in the packet's order.
	IDocs []PushedIDoc
}

// A PushedIDoc is an IDoc's number in SAP and the load that holds it.
type PushedIDoc struct {
	Number string
	Load   model.LoadID
	// Resent says that it had come before, and changed nothing.
	Resent bool
}

// PushIDocs keeps a packet durably, all or nothing, for a serving hub to apply. With an error it still tells the
// packet's form, as far as that could be read.
func (c *Caller) PushIDocs(ctx context.Context, in io.Reader) (pushed Pushed, err error) {
	d, _, err := c.enter(ctx)
	if err != nil {
		return pushed, err
	}
	if !d.May(access.Load) {
		return pushed, fail(Forbidden, "no policy allows %s to send IDocs", c.subject.Name)
	}
	body, small, leave, err := c.hub.admit(in)
	if err != nil {
		return pushed, err
	}
	defer leave()
	if !small {
		if body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), in)); err != nil {
			return pushed, err
		}
	}
	var f *feed.Feed
	packet, err := idoc.ReadPacket(body)
	if pushed.Root, pushed.SOAP, err = packet.Root, packet.SOAP, invalid(err); err == nil {
		f, err = d.portFor(packet)
	}
	if err == nil {
		pushed.IDocs, err = c.keepPacket(ctx, f, packet)
	}
	if refusal, is := errors.AsType[*Error](err); is && (refusal.Problem == Invalid || refusal.Problem == Conflict) {
		alert := Alert{Topic: dutyTopic(topicPort, c.subject.Name), Step: stepReceive, Message: "IDocs from " + c.subject.Name + " are refused", Detail: err.Error()}
		if f != nil {
			alert.Feed = f.Name
		}
		c.hub.raise(ctx, alert)
	}
	return pushed, err
}

var idocNumber = regexp.MustCompile(`^0*([1-9]\d{0,15})$`)

// portFor returns the one feed that takes all of a packet's IDocs.
func (d *door) portFor(packet *idoc.Packet) (taker *feed.Feed, err error) {
	for i := range packet.IDocs {
		head := &packet.IDocs[i]
		f, err := d.portOf(head)
		switch {
		case !idocNumber.MatchString(head.Number):
			err = fmt.Errorf("its DOCNUM is %.20q, and not a number by which a resend could be told", head.Number)
		case head.Test:
			err = errors.New("it is a test IDoc; clear the test flag in the partner profile, or send it to a test hub")
		case err == nil && taker != nil && f != taker:
			err = fmt.Errorf("it is for the feed %s, and the first for %s; send each kind in its own packet", f.Name, taker.Name)
		}
		if taker = f; err != nil {
			return nil, fail(Invalid, "IDoc %d of the packet: %w; none of the packet was stored", i+1, err)
		}
	}
	return taker, nil
}

// portOf looks only among the feeds that the subject may send, so that its error tells of no other.
func (d *door) portOf(head *idoc.Head) (*feed.Feed, error) {
	var taking []*feed.Feed
	var others []string
	for _, f := range d.config.Feeds {
		if f.Port == nil || !head.Is(f.Format.IDoc.Type) || !d.mayLoad(f) {
			continue
		}
		if f.Port.Takes(*head.Address) {
			taking = append(taking, f)
		} else {
			others = append(others, fmt.Sprintf("%s takes them %s", f.Name, f.Port))
		}
	}
	switch slices.Sort(others); {
	case len(taking) == 1:
		return taking[0], nil
	case len(taking) > 1:
		return nil, fmt.Errorf("the ports of %d feeds take it; give each its own type or receiver", len(taking))
	case others == nil:
		return nil, fmt.Errorf("no feed that its sender may send has a port for the message type %.30q", head.Message)
	}
	return nil, fmt.Errorf("it is %s, but %s", feed.Addressed(*head.Address), strings.Join(others, ", and "))
}

// keepPacket stores the IDocs of a packet that have not come before, as one load.
func (c *Caller) keepPacket(ctx context.Context, f *feed.Feed, packet *idoc.Packet) ([]PushedIDoc, error) {
	pushed, first := make([]PushedIDoc, len(packet.IDocs)), map[string]int{}
	number := func(i int) string { return strings.TrimLeft(packet.IDocs[i].Number, "0") }
	for i, head := range packet.IDocs {
		j, twice := first[number(i)]
		if !twice {
			first[number(i)] = i
		} else if packet.IDocs[j].Digest != head.Digest {
			return nil, fail(Conflict, "the packet holds two different IDocs numbered %s; none of it was stored", head.Number)
		}
		pushed[i] = PushedIDoc{Number: head.Number, Resent: twice}
	}
	for {
		var fresh []store.IDoc
		for i := range packet.IDocs {
			if head := &packet.IDocs[i]; !pushed[i].Resent {
				fresh = append(fresh, store.IDoc{
					Sender: f.Port.Sender, Client: model.CanonicalKey(f.Port.Client), Number: number(i), Digest: head.Digest[:], Message: head.Message,
					Ordinal: int64(len(fresh) + 1), Open: f.Port.Acknowledge != nil,
				})
			}
		}
		var load model.LoadID
		var resent store.Resent
		if fresh != nil {
			receipt, err := c.keepIDocs(ctx, f, packet.Without(func(i int) bool { return pushed[i].Resent }), fresh)
			if err == nil {
				load = receipt.ID
			} else if !errors.As(err, &resent) {
				return nil, err
			}
		}
		for i, head := range packet.IDocs {
			known, came := resent[number(i)]
			if came && !bytes.Equal(known.Digest, head.Digest[:]) {
				return nil, fail(Conflict, "IDoc %s came before, in load %d, with other content; none of the packet was stored. "+
					"Send the change as a new IDoc or, if the system was copied and numbers its IDocs anew, give it another logical name", head.Number, known.Load)
			}
			pushed[i].Load, pushed[i].Resent = cmp.Or(pushed[i].Load, known.Load, load), pushed[i].Resent || came
		}
		if resent == nil {
			return pushed, nil
		}
	}
}

func (c *Caller) keepIDocs(ctx context.Context, f *feed.Feed, body []byte, idocs []store.IDoc) (*store.Receipt, error) {
	now := time.Now()
	arrival := store.Arrival{IDocs: idocs, Receipt: store.Receipt{
		Feed: f.Name, File: "IDoc_" + idocs[0].Number + ".xml", SourceTime: now.Unix(), Sequence: now.UnixNano(), Sender: c.subject.Name, Pushed: true,
	}}
	if err := c.keep(ctx, f, &arrival, bytes.NewReader(body), len(body) <= smallLoad); err != nil {
		return nil, err
	}
	return c.receive(ctx, arrival)
}
