package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A page is one request, and all that its templates need.
type page struct {
	*console
	language
	c *gin.Context
	// caller and session are set once the request is admitted.
	caller  *hub.Caller
	session string
	// view is open while a page is shown.
	view *hub.View
	tab  *tab

	notice notice
	// posted is the action that was asked for, and fault why it failed.
	posted string
	fault  *shape.Fault
}

// pageSize is how many rows a list shows at once.
const pageSize = 50

func (p *page) ctx() context.Context { return p.c.Request.Context() }

// typed makes what a browser sent fit for a database, which takes no NUL and only UTF-8.
func typed(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", ""))
}

func (p *page) query(name string) string { return typed(p.c.Query(name)) }

// field returns a value of the posted form.
func (p *page) field(name string) string { return typed(p.c.Request.PostForm.Get(name)) }

func (p *page) param(name string) string {
	text, _ := url.PathUnescape(p.c.Param(name)) // An escaped path is always valid.
	return typed(text)
}

// kept returns what was typed into a field before an action failed, or else what the field starts with.
func (p *page) kept(action, name, initial string) string {
	if p.failed(action) && p.c.Request.PostForm.Has(name) {
		return p.field(name)
	}
	return initial
}

func (p *page) failed(action string) bool { return p.fault != nil && p.posted == action }

// whole reads a count or an ID. Anything else is zero, which names nothing and starts every list.
func whole[N ~int | ~int64](text string) N {
	n, err := strconv.ParseUint(text, 10, 62) // An offset has room for a page more.
	if err != nil {
		return 0
	}
	return N(n)
}

func digits[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// optionalDate reads a date field, which may be blank.
func optionalDate(text string) (model.Date, error) {
	if text == "" {
		return 0, nil
	}
	day, err := model.ParseDate(text)
	if err != nil {
		return 0, shape.Invalid("%w", err)
	}
	return day, nil
}

// during reads the posted fields from and to.
func (p *page) during() (model.Period, error) {
	from, err1 := optionalDate(p.field("from"))
	to, err2 := optionalDate(p.field("to"))
	return model.Period{From: from, To: to}, cmp.Or(err1, err2)
}

// link returns a path with query parameters, given as names and values in turn. Blank ones are left out.
func link(path string, pairs ...string) string { return changed(path, url.Values{}, pairs) }

// here returns the page's own address with some parameters changed.
func (p *page) here(pairs ...string) string {
	return changed(p.c.Request.URL.EscapedPath(), p.c.Request.URL.Query(), append([]string{"lang", "", "do", ""}, pairs...))
}

// carrying returns a tab's address with the parameters that it carries from this page, and some more.
func (p *page) carrying(t *tab, pairs ...string) string {
	var carried []string
	for _, name := range t.carried {
		carried = append(carried, name, p.query(name))
	}
	return link(t.path, append(carried, pairs...)...)
}

func changed(path string, values url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if values.Set(pair[0], pair[1]); pair[1] == "" {
			values.Del(pair[0])
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// local returns an address if it is one of the console's pages, and else the home page, so that no link leads a person
// from here to another site.
func local(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "" || u.Host != "" || strings.Contains(u.Path, "..") || u.Path != "/" && !strings.HasPrefix(u.Path, Prefix) {
		return "/"
	}
	return changed(u.EscapedPath(), u.Query(), nil)
}

func (p *page) redirect(address string) {
	p.c.Header("Location", local(address))
	p.c.AbortWithStatus(http.StatusSeeOther)
}

// viewing runs a part of an action or a download that reads.
func viewing[T any](p *page, read func(*hub.View) (T, error)) (result T, err error) {
	v, err := p.caller.View(p.ctx())
	if err != nil {
		return result, err
	}
	defer v.Close()
	return read(v)
}

// answer renders a whole page from one view, which is closed before anything is sent.
func (p *page) answer(status int, show func(*page) (templ.Component, error)) {
	body, err := viewing(p, func(v *hub.View) ([]byte, error) {
		p.view = v
		if p.tab != nil && !p.tab.open(v) {
			return nil, &hub.Error{Problem: hub.Forbidden, Err: fmt.Errorf("no policy allows %s to use this page", p.caller.Name())}
		}
		screen, err := show(p)
		if err != nil || screen == nil {
			return nil, err
		}
		return p.render(screen)
	})
	if p.view = nil; err != nil {
		p.fail(err)
	} else if body != nil {
		p.send(status, body)
	}
}

func (p *page) render(screen templ.Component) ([]byte, error) {
	var body bytes.Buffer
	// A request that ran out of time still gets the page that says so.
	err := screen.Render(context.WithoutCancel(p.ctx()), &body)
	return body.Bytes(), err
}

func (p *page) send(status int, body []byte) {
	p.c.Abort()
	p.c.Data(status, "text/html; charset=utf-8", body)
}

// fail answers with a page that says what went wrong or, if a file has begun, by breaking the connection.
func (p *page) fail(err error) {
	fault := shape.FaultOf(p.ctx(), err)
	if p.c.Writer.Written() {
		panic(http.ErrAbortHandler)
	}
	if p.tab = nil; p.fault == nil {
		p.fault = &fault
	}
	if p.caller != nil {
		// Without a view, the page has no navigation.
		if v, err := p.caller.View(p.ctx()); err == nil {
			p.view = v
		}
	}
	body, _ := p.render(p.failure()) // A buffer takes all.
	if p.view != nil {
		p.view.Close()
	}
	p.send(p.fault.Status, body)
}

// A notice tells, on the next page, what an action did.
type notice struct {
	Text string
	// Undo are the acts that it offers to take back.
	Undo []model.ActID
}

const noticeCookie = "notice"

func (p *page) leaveNotice(n notice) {
	if n.Text != "" {
		p.leave(noticeCookie, n, 60)
	}
}

func (p *page) takeNotice() (n notice) {
	p.take(noticeCookie, &n)
	return n
}

// leave has the browser hold a value for some seconds.
func (p *page) leave(cookie string, value any, seconds int) {
	text, _ := json.Marshal(value) // It is only ever texts and numbers.
	p.setCookie(cookie, base64.RawURLEncoding.EncodeToString(text), seconds)
}

// take reads what leave left, once. What cannot be read is as if it were absent.
func (p *page) take(cookie string, value any) {
	if text, _ := base64.RawURLEncoding.DecodeString(cookieOf(p.c.Request, cookie)); len(text) > 0 {
		_ = json.Unmarshal(text, value)
		p.setCookie(cookie, "", -1)
	}
}

// openTabs returns those of a section's tabs that the subject may use.
func (p *page) openTabs(s *section) []*tab {
	return slices.DeleteFunc(slices.Clone(s.tabs), func(t *tab) bool { return p.view == nil || !t.open(p.view) })
}

// current returns the section in which the page stands, or nil.
func (p *page) current() *section {
	if i := slices.IndexFunc(sections, func(s *section) bool { return slices.Contains(s.tabs, p.tab) }); i >= 0 {
		return sections[i]
	}
	return nil
}

func (p *page) offset() int { return whole[int](p.query("offset")) }
