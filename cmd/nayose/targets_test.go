package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

const exampleTargets = `
targets:
  host_machines:
    feed: host_machines
    subject: {role: [finance]}
    to: {folder: %q}
    fields:
      - {name: VM-OFFICE, from: route, characters: [1, 3]}
      - {name: VM-ROUTE-NO, from: route, characters: [4, 6]}
  sap_products:
    feed: sap_products
    subject: {role: [erp]}
    post: {url: %q}
    idoc_control: {IDOCTYP: MATMAS05, MESTYP: MATMAS, SNDPOR: NAYOSE, SNDPRN: NAYOSE, RCVPRN: PRDCLNT100}
    fields:
      - {name: E1MARAM.VOLEH, value: MLT}
      - {name: "E1MARMM[CS].UMREN", value: 1}
      - {name: E1MARAM.TEMPB, from: temperature, codes: {cold: "01", hot: "02"}}
`

// sampleHub has the synthetic sample's masters, and the example's feeds as targets.
func sampleHub(t *testing.T, out, url string) *testHub {
	h, files := newHub(t, ""), filepath.Join(writeSample(t, 1), "files")
	h.configure(fmt.Sprintf(exampleTargets, out, url))
	h.run("load", files)
	return h
}

func TestAMainframesFileComesBackAsEchoes(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	h := sampleHub(t, out, "http://localhost")
	// The other systems' names are longer than the mainframe's fields, so a steward shortens them.
	unfit := regexp.MustCompile(`(?m)^(machine-\d+) +\d+ +VM-(\w+) +the value takes`).FindAllStringSubmatch(h.fail("target", "run", "host_machines"), -1)
	for _, found := range unfit {
		h.run("act", "pin", found[1], strings.ToLower(found[2])+"=短い", "--reason", "test")
	}
	before := h.run("export", "machine")
	h.run("target", "run", "host_machines")
	file := glob(t, out, "VMMST_*_000001.dat")[0]
	if loaded := h.run("load", file); strings.Contains(loaded, "quarantined") || strings.Contains(loaded, "retired") || !strings.Contains(loaded, "applied") {
		t.Errorf("the file came back as %s", loaded)
	}
	if h.run("export", "machine") != before {
		t.Error("the echo changed golden records")
	}
	h.run("target", "run", "host_machines")
	if string(readFile(t, glob(t, out, "VMMST_*_000002.dat")[0])) != string(readFile(t, file)) {
		t.Error("the second full file differs")
	}
	h.run("verify")
}

func TestIDocsArePostedAgainUnchangedAfterACrash(t *testing.T) {
	t.Parallel()
	posts, answer := make(chan string, 10), make(chan struct{})
	sap := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	}))
	defer sap.Close()
	h := sampleHub(t, t.TempDir(), sap.URL)
	key := strings.Split(h.run("export", "crosswalk")[strings.Index(h.run("export", "crosswalk"), "product,sap,"):], ",")[2]
	h.run("act", "pin", "product/sap:"+key, "name=緑茶 & <水>", "--reason", "test")

	run := h.command("target", "run", "sap_products")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	first := <-posts
	_, _ = run.Process.Kill(), run.Wait()
	close(answer)
	if !strings.Contains(first, "<MAKTX>緑茶 &amp; &lt;水&gt;</MAKTX>") || !strings.Contains(first, "<MTART>/</MTART>") || !strings.Contains(first, "<MATNR>"+key+"<") {
		t.Fatalf("posted %.2000s", first)
	}
	h.run("act", "pin", "product/sap:"+key, "name=麦茶", "--reason", "test")

	admin, s := h.token("admin", "role=admin"), h.serve()
	if body := s.expect(200, "GET", "/api/v1/targets/sap_products", admin, "").body; !strings.Contains(body, `"waiting"`) || !strings.Contains(body, `"behindSince"`) {
		t.Errorf("before the run: %s", body)
	}
	s.expect(403, "POST", "/api/v1/targets/sap_products/runs", h.token("viewer", "role=viewer"), "")
	s.expect(202, "POST", "/api/v1/targets/sap_products/runs", admin, "")
	if <-posts != first {
		t.Error("the packet changed behind its IDoc numbers")
	}
	second := <-posts
	if strings.Count(second, "<IDOC ") != 1 || !strings.Contains(second, "麦茶") {
		t.Errorf("then posted %.2000s", second)
	}
	waitUntil(t, "the target is up to date", func() bool {
		return !strings.Contains(s.expect(200, "GET", "/api/v1/targets/sap_products", admin, "").body, "behindSince")
	})
	dir := t.TempDir()
	h.run("load", putFile(t, filepath.Join(dir, "MATMAS_20260401_1.xml"), echoed(first)), putFile(t, filepath.Join(dir, "MATMAS_20260401_2.xml"), echoed(second)))
	if body := s.expect(200, "GET", "/api/v1/targets/sap_products/preview", admin, "").body; !strings.Contains(body, `"files":[]`) {
		t.Errorf("after the echo: %s", body)
	}
	h.run("verify")
}

func TestAnEchoShowsNoHiddenValue(t *testing.T) {
	t.Parallel()
	h, dir := newHub(t, ""), t.TempDir()
	text := strings.Replace(string(readFile(t, testenv.Root("cmd/nayose/testdata/targets.yaml"))),
		"    retire_with: [erp]", fmt.Sprintf("    schedule: '@every 1s'\n    to: {folder: %q}", filepath.Join(dir, "out")), 1)
	h.env = []string{"NAYOSE_CONFIG=" + putFile(t, filepath.Join(dir, "hub.yaml"), []byte(strings.Replace(text, "discloses: true", "", 1)))}
	wantSaid(t, h.fail("apply"), "it would send erp's serial to host", `"the host's people"`)
	putFile(t, filepath.Join(dir, "hub.yaml"), []byte(text))
	h.run("load", putFile(t, filepath.Join(dir, "host_20260101.csv"), []byte("NO,SER,SITE,MODEL,TEL,KIND,ROUTE,COST,PER,DEL\n1,S1,,,,,,,,\n")),
		putFile(t, filepath.Join(dir, "erp_20260102.csv"), []byte("id,serial,site,model,phone,kind,route,cost,per,gone\nE1,S1,Secret,,,,,,,\n")))
	admin, host, s := h.token("admin", "role=admin"), h.token("host", "role=host"), h.serve()
	waitUntil(t, "the schedule has sent a file", func() bool {
		return strings.Contains(s.expect(200, "GET", "/api/v1/targets", admin, "").body, "delivered")
	})
	h.run("load", putFile(t, filepath.Join(dir, "host_20260110.csv"), readFile(t, filepath.Join(dir, "out", "host_000001.csv"))))

	const record = "/api/v1/records/machine/machine-1"
	if body := s.expect(200, "GET", record, admin, "").body; !strings.Contains(body, `"echoes":[{"attribute":"site","type":"text","text":"Secret","source":"erp"`) {
		t.Errorf("the lineage is %s", body)
	}
	const echoes = `{"query": "{ record(entity: \"machine\", id: \"machine-1\") { sources { echoes { text source } } } }"}`
	wantSaid(t, s.expect(200, "POST", "/graphql", admin, echoes, "Content-Type", "application/json").body, `{"text":"Secret","source":"erp"}`)
	if body := s.expect(200, "POST", "/graphql", host, echoes, "Content-Type", "application/json").body; !strings.Contains(body, `"sources":[{"echoes":[]}]`) {
		t.Errorf("the host's people are shown %s", body)
	}
	for _, path := range []string{record, "/api/v1/changes", "/api/v1/targets"} {
		if body := s.expect(200, "GET", path, host, "").body; strings.Contains(body, "Secret") || strings.Contains(body, "keyless") {
			t.Errorf("%s shows %s", path, body)
		}
	}
	s.expect(404, "GET", "/api/v1/targets/host/preview", host, "")
}

func TestATargetDeliversBySFTP(t *testing.T) {
	t.Parallel()
	h, dir, sftp := newHub(t, ""), t.TempDir(), testserver.SSHD(t)
	line := testserver.NewLine(t, sftp.Host)
	to := fmt.Sprintf("    to: {sftp: {host: %q, user: %s, folder: %s, host_keys: [%q], key: {file: %s}}}", line.Address, sftp.User, sftp.Folder, sftp.HostKeys[0], sftp.Key.File)
	h.env = []string{"NAYOSE_CONFIG=" + putFile(t, dir+"/hub.yaml", []byte(strings.Replace(string(readFile(t, "testdata/targets.yaml")), "    retire_with: [erp]", to, 1)))}
	h.run("load", putFile(t, dir+"/host_20260101.csv", []byte("NO,SER,SITE,MODEL,TEL,KIND,ROUTE,COST,PER,DEL\n1,S1,,,,,,,,\n")),
		putFile(t, dir+"/erp_20260102.csv", []byte("id,serial,site,model,phone,kind,route,cost,per,gone\nE1,S1,Station,,,,,,,\n")))
	line.Cut(1)
	h.fail("target", "run", "host")
	line.Mend()
	wantSaid(t, h.run("target", "run", "host"), "sent host_000001.csv")
	wantSaid(t, string(readFile(t, sftp.Folder+"/host_000001.csv")), "0001,", "Station")
	if files := must(os.ReadDir(sftp.Folder)); len(files) != 2 || string(readFile(t, sftp.Folder+"/host_000001.ctrl")) != "1\n" {
		t.Errorf("the server has %v", files)
	}
}

func TestIDocsOfOnesOwnTypeAreWrittenByTheirLayout(t *testing.T) {
	t.Parallel()
	h, out := newHub(t, ""), t.TempDir()
	h.configure(fmt.Sprintf(`
targets:
  sap_machines:
    feed: sap_machines
    subject: {role: [finance]}
    format: {idoc: {type: ZVMMAS, layouts: [%q]}}
    to: {folder: %q}
    idoc_control: {IDOCTYP: ZVMMAS01, MESTYP: ZVMMAS, SNDPOR: NAYOSE, SNDPRN: NAYOSE, RCVPRN: PRDCLNT100}
`, testenv.Root("examples/vending/layouts/ZVMMAS01.xsd"), out))
	h.run("load", putFile(t, t.TempDir()+"/ZVMMAS_20260324.xml", []byte(machinePacket(machineIDoc(1, 11, "駅前")))))
	h.run("act", "pin", "machine/sap:11", "site=港", "--reason", "test")
	h.run("target", "run", "sap_machines")
	file := glob(t, out, "ZVMMAS_*.xml")[0]
	wantSaid(t, string(readFile(t, file)), "<Z1VMLOC", "<NAME1>港</NAME1>", "<SERGE>HK0000011</SERGE>")
	wantSaid(t, h.fail("load", file), `is from "NAYOSE"`)
	h.run("load", putFile(t, file, echoed(string(readFile(t, file)))))
	wantSaid(t, h.run("target", "run", "sap_machines"), "nothing to send")
}

// echoed returns IDocs that the hub wrote as SAP would send them back.
func echoed(idocs string) []byte {
	return []byte(strings.NewReplacer("<SNDPRN>NAYOSE", "<SNDPRN>PRDCLNT100", "<RCVPRN>PRDCLNT100", "<RCVPRN>MDMHUB").Replace(idocs))
}
