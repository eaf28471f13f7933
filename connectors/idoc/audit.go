package idoc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The statuses by which a receiver tells what became of an IDoc.
const (
	Posted    = "53"
	NotPosted = "51"
	Waiting   = "64"
	GivenUp   = "68"
)

// MaxConfirmations is the most that SAP puts in one ALEAUD01.
const MaxConfirmations = 500

// A Confirmation tells the sender what became of one IDoc.
type Confirmation struct {
	// Message and Number are the IDoc's message type and its number in the sender.
	Message, Number string
	Status, Text    string
	// Own is the receiver's number for it.
	Own int64
}

// Partners are those of the IDocs that are confirmed.
type Partners struct{ Sender, Client, Receiver string }

// Audit returns an ALEAUD01 from the receiver to the sender. The time, to the microsecond, is also its number.
func Audit(p Partners, at time.Time, confirmations []Confirmation) ([]byte, error) {
	doc := IDoc{Control: fields(
		"MANDT", p.Client, "DOCNUM", fmt.Sprintf("%016d", at.UnixMicro()), "DIRECT", "2", "IDOCTYP", "ALEAUD01", "MESTYP", "ALEAUD",
		"SNDPOR", p.Receiver, "SNDPRT", "LS", "SNDPRN", p.Receiver, "RCVPRT", "LS", "RCVPRN", p.Sender,
		"CREDAT", at.Format("20060102"), "CRETIM", at.Format("150405"),
	)}
	for _, c := range confirmations {
		message := fit(c.Message, 30)
		i := slices.IndexFunc(doc.Segments, func(s Segment) bool { return valueOf(s.Fields, "MESTYP_LNG") == message })
		if i < 0 {
			i, doc.Segments = len(doc.Segments), append(doc.Segments, Segment{Type: "E1ADHDR", Fields: fields("MESTYP", fit(message, 6), "MESTYP_LNG", message)})
		}
		severity := cmp.Or(map[string]string{Posted: "S", Waiting: "I"}[c.Status], "E")
		doc.Segments[i].Children = append(doc.Segments[i].Children, Segment{
			Type: "E1STATE", Fields: fields("DOCNUM", fmt.Sprintf("%016s", c.Number), "STATUS", c.Status, "STATXT", fit(c.Text, 70), "STATYP", severity),
			Children: []Segment{{Type: "E1PRTOB", Fields: fields("DOCNUM", fmt.Sprintf("%016d", c.Own), "LOGSYS", p.Receiver)}},
		})
	}
	return XML(doc)
}

func fields(namesAndValues ...string) (all []Field) {
	for pair := range slices.Chunk(namesAndValues, 2) {
		all = append(all, Field{Name: pair[0], Value: pair[1]})
	}
	return all
}

// fit makes a message to people fit a field. It must not be used for data.
func fit(text string, length int) string {
	characters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r > 0xFFFF {
			return ' '
		}
		return r
	}, text))
	return strings.Trim(string(characters[:min(len(characters), length)]), " /")
}
