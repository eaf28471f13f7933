package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// machineIDoc puts a machine at a site. All are made in one second, so their numbers order them.
func machineIDoc(number, machine int, site string) string {
	return fmt.Sprintf(`<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><TABNAM>EDI_DC40</TABNAM><MANDT>100</MANDT><DOCNUM>%016d</DOCNUM><DOCREL>750</DOCREL>`+
		`<DIRECT>1</DIRECT><IDOCTYP>ZVMMAS01</IDOCTYP><MESTYP>ZVMMAS</MESTYP><SNDPOR>SAPPRD</SNDPOR><SNDPRT>LS</SNDPRT><SNDPRN>PRDCLNT100</SNDPRN>`+
		`<RCVPRT>LS</RCVPRT><RCVPRN>MDMHUB</RCVPRN><CREDAT>20260324</CREDAT><CRETIM>020000</CRETIM></EDI_DC40>`+
		`<Z1VMHDR SEGMENT="1"><EQUNR>%018d</EQUNR><TYPBZ>FX-30</TYPBZ><SERGE>HK%07[2]d</SERGE><INBDT>20200401</INBDT><ANSWT>480000</ANSWT>`+
		`<Z1VMLOC SEGMENT="1"><NAME1>%s</NAME1><ADDRESS>東京都港区芝%[2]d-1-1</ADDRESS></Z1VMLOC></Z1VMHDR></IDOC>`, number, machine, site)
}

func machinePacket(idocs ...string) string {
	return xml.Header + "<ZVMMAS01>" + strings.Join(idocs, "\n") + "</ZVMMAS01>"
}

func inEnvelope(packet string) string {
	return `<SOAP:Envelope xmlns:SOAP="http://schemas.xmlsoap.org/soap/envelope/"><SOAP:Header/><SOAP:Body>` +
		strings.TrimPrefix(packet, xml.Header) + `</SOAP:Body></SOAP:Envelope>`
}

// A portHub is served, and has tokens for SAP and for an administrator.
type portHub struct {
	*testHub
	server     *testServer
	sap, admin string
}

func servePort(h *testHub) *portHub {
	return &portHub{testHub: h, sap: h.token("sap", "role=erp", "source=sap"), admin: h.token("admin", "role=admin"), server: h.serve()}
}

func (h *portHub) push(status int, packet string, headers ...string) testReply {
	h.Helper()
	return h.server.expect(status, http.MethodPost, "/api/v1/idoc", h.sap, packet, append([]string{"Content-Type", "text/xml"}, headers...)...)
}

type listedLoad struct {
	ID, Revision, Failures int64
	Feed, Status, Step     string
}

func (h *portHub) loads(query string) []listedLoad {
	h.Helper()
	var page struct{ Items []listedLoad }
	must(0, json.Unmarshal([]byte(h.server.expect(http.StatusOK, http.MethodGet, "/api/v1/loads?"+query, h.admin, "").body), &page))
	return page.Items
}

func (h *portHub) awaitApplied() {
	h.Helper()
	waitUntil(h, "no load is pending", func() bool { return len(h.loads("status=pending&limit=1")) == 0 })
}

func (h *portHub) checkSites(want ...string) {
	h.Helper()
	h.awaitApplied()
	var sites []string
	for _, row := range parseCSV(h, h.run("export", "machine")) {
		sites = append(sites, row["site"])
	}
	if slices.Sort(sites); !slices.Equal(sites, want) {
		h.Errorf("the machines stand at %q, want %q", sites, want)
	}
}

func TestThePortTakesEachIDocOnce(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := servePort(newHub(t, database(t)))
		first, second := machineIDoc(1, 11, "a"), machineIDoc(2, 12, "b")
		assigned := func(reply testReply) string {
			var envelope struct {
				Response struct {
					XMLName xml.Name                         `xml:"urn:sap-com:document:sap:idoc:soap:messages ZVMMAS01Response"`
					IDocs   []struct{ TransferId, DbId int } `xml:"IdocAssign"`
				} `xml:"Body>ZVMMAS01Response"`
			}
			must(0, xml.Unmarshal([]byte(reply.body), &envelope))
			return fmt.Sprint(envelope.Response.IDocs)
		}
		h.push(http.StatusOK, machinePacket(first, second))
		h.checkSites("a", "b")

		// SAP stamps a resend with a new time, which must not put it over what has come since.
		h.push(http.StatusOK, machinePacket(machineIDoc(3, 11, "moved")))
		later := strings.Replace(first, "020000", "030000", 1)
		if got := assigned(h.push(http.StatusOK, inEnvelope(machinePacket(later)))); got != "[{1 1}]" {
			t.Errorf("a resend is assigned %s", got)
		}
		fresh := machineIDoc(4, 13, "c")
		if got := assigned(h.push(http.StatusOK, inEnvelope(machinePacket(later, fresh, second, fresh)))); got != "[{1 1} {4 3} {2 1} {4 3}]" {
			t.Errorf("a packet of old and new IDocs is assigned %s", got)
		}
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		must(io.WriteString(packer, "\ufeff"+machinePacket(machineIDoc(5, 14, "d"))))
		must(0, packer.Close())
		h.push(http.StatusOK, packed.String(), "Content-Encoding", "gzip")
		h.checkSites("b", "c", "d", "moved")

		sound := machineIDoc(6, 15, "never")
		for _, c := range []struct {
			status       int
			packet, says string
		}{
			{http.StatusConflict, machinePacket(sound, machineIDoc(2, 12, "other")), "came before, in load 1, with other content"},
			{http.StatusConflict, machinePacket(sound, machineIDoc(6, 15, "other")), "two different IDocs"},
			{http.StatusUnprocessableEntity, machinePacket(sound, strings.Replace(machineIDoc(7, 16, "x"), "<DIRECT>", "<TEST>X</TEST><DIRECT>", 1)), "IDoc 2 of the packet: it is a test"},
			{http.StatusUnprocessableEntity, machinePacket(strings.Replace(sound, "PRDCLNT100", "QASCLNT100", 1)), "sap_machines takes them from PRDCLNT100"},
			{http.StatusUnprocessableEntity, machinePacket(strings.Replace(sound, "<MANDT>100", "<MANDT>200", 1)), "client 100"},
			{http.StatusUnprocessableEntity, machinePacket(strings.Replace(sound, "MDMHUB", "OTHERHUB", 1)), "to MDMHUB"},
			{http.StatusUnprocessableEntity, strings.ReplaceAll(machinePacket(sound), "ZVMMAS", "DEBMAS"), "has a port for the message type"},
			{http.StatusUnprocessableEntity, machinePacket(machineIDoc(0, 15, "x")), "DOCNUM"},
			{http.StatusUnprocessableEntity, machinePacket(sound, sound[:400]), "IDoc 2, line"},
			{http.StatusUnprocessableEntity, "", "not XML"},
		} {
			if reply := h.push(c.status, c.packet); !strings.Contains(reply.body, c.says) {
				t.Errorf("the refusal %s lacks %q", reply.body, c.says)
			}
			var fault struct {
				Text string `xml:"Body>Fault>faultstring"`
			}
			if reply := h.push(http.StatusInternalServerError, inEnvelope(c.packet), "SOAPAction", `""`); xml.Unmarshal([]byte(reply.body), &fault) != nil || fault.Text == "" {
				t.Errorf("the fault is %s", reply.body)
			}
		}
		h.server.expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/v1/idoc", h.token("host", "role=erp", "source=host"), machinePacket(sound))
		h.server.expect(http.StatusForbidden, http.MethodPost, "/api/v1/idoc", h.token("viewer", "role=viewer"), machinePacket(sound))
		h.checkSites("b", "c", "d", "moved")

		test := machinePacket(sound, strings.Replace(machineIDoc(7, 16, "x"), "<DIRECT>", "<TEST>X</TEST><DIRECT>", 1))
		wantSaid(t, h.fail("load", putFile(t, t.TempDir()+"/ZVMMAS_20260324.xml", []byte(test))), "refused", "IDoc 2 is a test IDoc")
		copied := machinePacket(sound, strings.Replace(machineIDoc(7, 16, "x"), "PRDCLNT100", "QASCLNT100", 1))
		wantSaid(t, h.fail("load", putFile(t, t.TempDir()+"/ZVMMAS_20260324.xml", []byte(copied))), "refused", `IDoc 2 is from "QASCLNT100"`)

		if kept := h.run("load", "raw", "3"); strings.Count(kept, "<IDOC ") != 1 || !strings.Contains(kept, fresh) {
			t.Errorf("of a packet with one new IDoc, the hub keeps %s", kept)
		}
		h.run("load", "undo", "2")
		h.push(http.StatusOK, machinePacket(machineIDoc(3, 11, "moved")))
		h.checkSites("a", "b", "c", "d")
		h.run("verify")
		h.run("audit", "verify")
	})
}

func TestSAPIsToldWhatBecameOfEachIDoc(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	told, refusals := map[int]string{}, 1
	sap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var audit struct {
			Sender   string `xml:"IDOC>EDI_DC40>SNDPRN"`
			Receiver string `xml:"IDOC>EDI_DC40>RCVPRN"`
			Message  string `xml:"IDOC>E1ADHDR>MESTYP_LNG"`
			States   []struct {
				DOCNUM int
				STATUS string
			} `xml:"IDOC>E1ADHDR>E1STATE"`
		}
		mutex.Lock()
		defer mutex.Unlock()
		_, password, _ := r.BasicAuth()
		if refusals--; refusals >= 0 || xml.NewDecoder(r.Body).Decode(&audit) != nil || password != "open sesame" ||
			audit.Sender != "MDMHUB" || audit.Receiver != "PRDCLNT100" || audit.Message != "ZVMMAS" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		for _, state := range audit.States {
			told[state.DOCNUM] += state.STATUS + " "
		}
	}))
	defer sap.Close()
	awaitTold := func(want string) {
		t.Helper()
		waitUntil(t, "SAP has been told "+want, func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			return fmt.Sprint(told) == want
		})
	}
	plain := newHub(t, "")
	plain.env = []string{"SAP_PASSWORD=open sesame"}
	plain.configure("", "receiver: MDMHUB", fmt.Sprintf("receiver: MDMHUB, acknowledge: {url: %q, user: hub, password: {env: SAP_PASSWORD}}", sap.URL))
	h := servePort(plain)
	h.push(http.StatusOK, machinePacket(machineIDoc(1, 11, "a"), strings.Replace(machineIDoc(2, 12, "b"), "20200401", "20201345", 1)))
	h.push(http.StatusOK, machinePacket(strings.Replace(machineIDoc(3, 13, "c"), "20260324", "21260324", 1)))
	awaitTold("map[1:53  2:51  3:64 ]")
	h.run("act", "correct", "1", "2", "Z1VMHDR.INBDT=20200401", "--reason", "mistyped")
	h.run("load", "discard", "2")
	awaitTold("map[1:53  2:51 53  3:64 68 ]")
}
