package feed

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Port is the one SAP client whose IDocs a feed takes, over HTTP or in files. Any other's are refused, as are test IDocs.
type Port struct {
	// The sending logical system: SNDPRN in the control record.
	Sender string `yaml:"sender"`
	// Its client, MANDT, such as "100".
	Client string `yaml:"client"`
	// The logical system under which SAP knows the hub: RCVPRN.
	Receiver string `yaml:"receiver"`
	// Where SAP takes ALEAUD01 acknowledgements, such as https://HOST/sap/bc/idoc_xml?sap-client=100. Left out, none is sent.
	Acknowledge *endpoint.Spec `yaml:"acknowledge,omitempty"`
}

func (f *Feed) checkPort() error {
	switch p := f.Port; {
	case p == nil:
		return nil
	case f.Format.IDoc == nil || f.Format.IDoc.Type == "":
		return errors.New("a port needs the format idoc with a type, by which its IDocs find their feed")
	case p.Sender == "" || p.Client == "" || p.Receiver == "":
		return errors.New("a port needs sender, client and receiver")
	case !f.Groups() || f.Control != nil:
		return errors.New("pushed IDocs are deltas with no control file, so a port cannot go with snapshot, replacing or control")
	case p.Acknowledge != nil:
		return model.At(p.Acknowledge.Check(), "acknowledge")
	}
	return nil
}

// Takes reports whether an IDoc is from the port's sender and client, and for its receiver.
func (p *Port) Takes(a connectors.Address) bool {
	return p.Sender == a.Sender && p.Receiver == a.Receiver && model.CanonicalKey(p.Client) == model.CanonicalKey(a.Client)
}

func (p *Port) String() string {
	return fmt.Sprintf("from %s, client %s, to %s", p.Sender, p.Client, p.Receiver)
}

// Addressed says whom an IDoc is from and for, as far as SAP's fields reach.
func Addressed(a connectors.Address) string {
	return fmt.Sprintf("from %.10q, client %.3q, to %.10q", a.Sender, a.Client, a.Receiver)
}

// noteAddress lets pass what an IDoc leaves blank: SAP never does, and a file that a person made claims no other system.
func (s *scanner) noteAddress(row *connectors.Row) {
	a, p := *row.Address, s.Port
	if a.Test && s.FirstTest == "" {
		s.FirstTest = row.Place.String()
	}
	if p != nil && s.FirstStray == "" &&
		!p.Takes(connectors.Address{Sender: cmp.Or(a.Sender, p.Sender), Client: cmp.Or(a.Client, p.Client), Receiver: cmp.Or(a.Receiver, p.Receiver)}) {
		s.FirstStray = row.Place.String() + " is " + Addressed(a)
	}
}

// checkAddresses keeps a file from bringing in what the feed's port would refuse. With no port, nothing says that the
// hub is not meant for tests, so a person decides.
func (f *Feed) checkAddresses(account *Account) error {
	switch {
	case account.FirstStray != "":
		return fmt.Errorf("%s, but the feed takes them %s; give that system a feed of its own", account.FirstStray, f.Port)
	case account.FirstTest == "":
		return nil
	case f.Port == nil:
		return Doubt{cause: account.FirstTest + " is a test IDoc"}
	}
	return fmt.Errorf("%s is a test IDoc; clear the test flag in the partner profile", account.FirstTest)
}

// Groups reports whether several of the feed's loads can share a revision, since none changes what it does not name.
func (f *Feed) Groups() bool { return !f.Whole() && f.Replaces == nil }
