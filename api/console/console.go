// Package console serves the pages on which people search, review, load and close the books. A page calls the door and
// holds no rule.
//
// A part of the console is a Go file, which adds its section and routes in init, and a templ file beside it. Each text is
// written where it is shown, in both languages, with T.
package console

//go:generate go tool templ generate -log-level error

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// Prefix starts every path of the console but its home page, "/".
const Prefix = "/console/"

// DownloadPrefix starts the routes that give files.
const DownloadPrefix = Prefix + "downloads/"

// A Server is what the console shares with the APIs.
type Server struct {
	// Limit holds a signed-in subject to the limits.
	Limit gin.HandlerFunc
	// Receive starts to read a multipart form that has a file and perhaps its control file.
	Receive func(*gin.Context) (hub.Upload, error)
	// Attach returns where to write a download. The format is an extension, or blank if the name has its own.
	Attach func(c *gin.Context, name, format string) io.Writer
}

// A section is one entry of the navigation.
type section struct {
	// order places it among the others, lowest first.
	order int
	name  func(language) string
	// icon is the path of an outline in a square of 24.
	icon string
	// tabs are its pages. A subject to whom none is open does not see the section.
	tabs []*tab
}

// A tab is a page that the navigation leads to.
type tab struct {
	path string
	name func(language) string
	open func(*hub.View) bool
	// carried names the query parameters that go with a person from tab to tab.
	carried []string
}

// A route is one page, and the actions that its forms can post to it.
type route struct {
	// path is as gin writes it.
	path string
	// tab is the one under which it stands, and says who may have it.
	tab  *tab
	show func(*page) (templ.Component, error)
	// actions are by the value of the field "do". If one fails, the page is shown again with the cause and what was typed.
	actions map[string]action
	// slow gives it the time limit of a write.
	slow bool
}

// An action changes something. It runs with no view open.
type action func(*page) (outcome, error)

// An outcome says where an action leads: to another page or, with neither to nor show, back to its own.
type outcome struct {
	notice
	to string
	// show answers at once, as a trial does.
	show func(*page) (templ.Component, error)
}

// A download is a route under DownloadPrefix that writes a file.
type download struct {
	path  string
	write func(*page) error
}

var (
	sections  []*section
	routes    []route
	downloads []download
)

func addSection(s *section, pages ...route) {
	sections, routes = append(sections, s), append(routes, pages...)
	slices.SortFunc(sections, func(a, b *section) int { return cmp.Compare(a.order, b.order) })
}

type console struct {
	Server
	hub *hub.Hub
}

// Mount adds the console's routes, which sign their subjects in by themselves, and must come before the APIs' sign-in.
func Mount(router *gin.Engine, h *hub.Hub, server Server) {
	con := &console{server, h}
	router.GET(assetPrefix+":name", serveAsset)
	public := router.Group("", con.begin)
	public.GET(signInPath, with((*page).showSignIn))
	public.POST(signInPath, with((*page).signInByToken))
	public.GET(providerPath+":provider", with((*page).beginSignIn))
	public.GET(hub.ReturnPath, with((*page).finishSignIn))

	private := public.Group("", with((*page).admit), server.Limit)
	private.POST(signOutPath, with((*page).signOut))
	for _, r := range routes {
		private.GET(r.path, with(r.get))
		if r.actions != nil {
			private.POST(r.path, with(r.post))
		}
	}
	for _, d := range downloads {
		private.GET(DownloadPrefix+d.path, with(func(p *page) {
			if err := d.write(p); err != nil {
				p.fail(err)
			}
		}))
	}
	router.Use(func(c *gin.Context) {
		if c.FullPath() == "" && strings.HasPrefix(c.Request.URL.Path+"/", Prefix) {
			p := con.newPage(c)
			if p.admit(); !c.IsAborted() {
				p.fail(shape.NotFound("there is no such page"))
			}
		}
	})
}

const pageKey = "console page"

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func (con *console) begin(c *gin.Context) { c.Set(pageKey, con.newPage(c)) }

func (con *console) newPage(c *gin.Context) *page {
	c.Header("Content-Security-Policy", contentPolicy)
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cross-Origin-Opener-Policy", "same-origin")
	p := &page{console: con, c: c}
	p.language = p.chooseLanguage()
	return p
}

func with(handle func(*page)) gin.HandlerFunc {
	return func(c *gin.Context) { handle(c.MustGet(pageKey).(*page)) }
}

func (r route) get(p *page) {
	if r.slow {
		shape.Prolong(p.ctx())
	}
	p.tab, p.notice = r.tab, p.takeNotice()
	p.answer(http.StatusOK, r.show)
}

func (r route) post(p *page) {
	p.tab, p.posted = r.tab, cmp.Or(p.field("do"), p.query("do"))
	act := r.actions[p.posted]
	if act == nil {
		p.fail(shape.Invalid("this page has no action %q", p.posted))
		return
	}
	switch done, err := act(p); {
	case err != nil:
		fault := shape.FaultOf(p.ctx(), err)
		p.fault = &fault
		p.answer(fault.Status, r.show)
	case done.show != nil:
		p.answer(http.StatusOK, done.show)
	default:
		p.leaveNotice(done.notice)
		p.redirect(cmp.Or(done.to, p.here()))
	}
}
