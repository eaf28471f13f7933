package api

import (
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// A part is one of a form's: its name, its file's name and its content.
type part [3]string

func encodeForm(parts ...part) (contentType, body string) {
	var text strings.Builder
	form := multipart.NewWriter(&text)
	for _, p := range parts {
		must(io.WriteString(must(form.CreateFormFile(p[0], p[1])), p[2]))
	}
	form.Close()
	return form.FormDataContentType(), text.String()
}

func (c client) sendForm(feed string, parts ...part) answer {
	contentType, body := encodeForm(parts...)
	return c.do(http.MethodPost, basePath+"/feeds/"+feed+"/loads", contentType, body)
}

func TestUploads(t *testing.T) {
	s := emptySite(t)
	admin := s.as("admin")
	host := func(stem string) (file, control part) {
		stem += "_20260224"
		return part{"file", stem + ".dat", s.file("files/host/" + stem + ".dat")}, part{"control", stem + ".ctrl", s.file("files/host/" + stem + ".ctrl")}
	}

	t.Run("a form takes its control file before or after", func(t *testing.T) {
		c := admin.in(t)
		file, control := host("RTEMST")
		count, _, _ := strings.Cut(control[2], "|")
		first := c.sendForm("host_routes", file, control).is(http.StatusCreated).has("status", "applied", "applied", count, "sender", "admin-0")
		c.sendForm("host_routes", control, file).is(http.StatusOK).has("repeat", true, "id", first.at("id"))
		c.do(http.MethodGet, first.header.Get("Location"), "", "").has("file", file[1])
		file, control = host("PRDMST")
		c.sendForm("host_products", control, file).is(http.StatusCreated)
	})

	t.Run("a bad delivery names its cause and changes nothing", func(t *testing.T) {
		c := admin.in(t)
		before := c.get("/revision").at("revision")
		file, control := host("VMMST")
		refused := c.sendForm("host_machines", file, part{"control", "", "9999|20260224"}).is(http.StatusUnprocessableEntity).says("control count")
		c.do(http.MethodGet, refused.header.Get("Location"), "", "").has("status", "refused")
		c.sendForm("host_machines", file).is(http.StatusUnprocessableEntity).says("is missing")
		c.sendForm("host_machines", control).is(http.StatusUnprocessableEntity).says("no part named file")
		c.sendForm("host_machines", file, file).is(http.StatusUnprocessableEntity).says("more than one file")
		c.sendForm("host_machines", control, file, control).is(http.StatusUnprocessableEntity).says("twice")
		c.sendForm("host_machines", file, part{"ctrl", "", ""}).is(http.StatusUnprocessableEntity).says("takes file and control")
		c.sendForm("host_machines", file, part{"control", "", strings.Repeat("1", 5000)}).is(http.StatusUnprocessableEntity).says("short line")
		c.sendForm("host_mashines", file).is(http.StatusNotFound).says("choose from")
		c.send("host_machines", "", file[2]).is(http.StatusUnprocessableEntity).says("state its time")
		c.send("host_machines", "time=soon", file[2]).is(http.StatusUnprocessableEntity).says("soon")
		contentType, body := encodeForm(part{"file", "ROUTES_20260401.csv", routesHead + "R1,P110,1,a\nR2,P110,2,b\n"})
		for _, cut := range []int{strings.Index(body, "R2"), len(body) - 10, len(body) - 4} {
			c.do(http.MethodPost, basePath+"/feeds/sap_routes/loads", contentType, body[:cut]).is(http.StatusUnprocessableEntity).says("cut off")
		}
		c.get("/revision").has("revision", before)
		c.send("host_machines", url.Values{"name": {file[1]}, "control": {control[2]}}.Encode(), file[2]).is(http.StatusCreated)
	})

	t.Run("a time stands in for a name", func(t *testing.T) {
		c, rows := admin.in(t), routesHead+"R1,P110,0090,a\n"
		c.send("sap_routes", "time=2026-04-01T09:30:00", rows).is(http.StatusCreated).has("file", "sap_routes_20260401T093000", "time", "2026-04-01T09:30:00+09:00")
		c.send("sap_routes", "time=2026-04-01T00:30:00Z", rows).is(http.StatusOK)
		c.send("sap_products", "time=2026-02-24", s.file("files/sap/MATMAS_20260224.xml")).is(http.StatusCreated).has("quarantined", 0)
	})

	t.Run("a load outlasts the wait", func(t *testing.T) {
		c := admin.in(t)
		// A trial holds the applier's lock for as long as it reports.
		owner, locked, release, ended := s.hub.Owner("owner"), make(chan struct{}), make(chan struct{}), make(chan error)
		files := must(owner.Files(t.Context(), []string{filepath.Join(s.dir, "files/sap/ROUTES_20260224.csv")}, "", ""))
		go func() {
			_, err := owner.TryFiles(t.Context(), files, 0, func(*hub.File, *hub.Trial) { close(locked); <-release })
			ended <- err
		}()
		<-locked
		pending := c.send("sap_routes", "name=ROUTES_20260402.csv&wait=0", routesHead+"R2,P110,0091,b\n")
		close(release)
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		location := pending.is(http.StatusAccepted).has("status", "pending").header.Get("Location")
		for c.do(http.MethodGet, location, "", "").at("status").String() == "pending" {
			runtime.Gosched()
		}
		c.get("/crosswalk/route/sap/R2").is(http.StatusOK)
	})

	t.Run("what cannot be taken is refused unread", func(t *testing.T) {
		for _, test := range []struct {
			sender client
			size   int64
			status int
		}{{admin, maxUploadBytes + 1, http.StatusRequestEntityTooLarge}, {s.as("viewer"), maxUploadBytes, http.StatusForbidden}} {
			body, response := strings.NewReader(routesHead), httptest.NewRecorder()
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, basePath+"/feeds/sap_routes/loads?name=ROUTES_20260403.csv", body)
			request.ContentLength = test.size
			request.Header.Set("Authorization", "Bearer "+test.sender.token)
			if s.server.Config.Handler.ServeHTTP(response, request); response.Code != test.status || body.Len() != len(routesHead) {
				t.Errorf("got %d with %d bytes left: %s", response.Code, body.Len(), response.Body)
			}
		}
	})
}
