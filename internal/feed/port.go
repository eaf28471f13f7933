package feed

import (
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Port is the one SAP client whose IDocs a feed takes over HTTP. Any other's are refused, as are test IDocs.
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

// checkReal keeps a file from bringing in what the feed's port would refuse as a test.
func (f *Feed) checkReal(account *Account) error {
	if f.Port == nil || account.FirstTest == "" {
		return nil
	}
	return fmt.Errorf("%s is a test IDoc; clear the test flag in the partner profile, or send the file to a test hub", account.FirstTest)
}

// Groups reports whether several of the feed's loads can share a revision, since none changes what it does not name.
func (f *Feed) Groups() bool { return !f.Whole() && f.Replaces == nil }
