package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const (
	signInPath   = Prefix + "sign-in"
	signOutPath  = Prefix + "sign-out"
	providerPath = Prefix + "oidc/begin/"

	sessionCookie = "session"
	attemptCookie = "attempt"

	// ProofHeader carries, in a script's request, what a form carries in the field "proof".
	ProofHeader  = "X-Console-Proof"
	maxFormBytes = 256 << 10
)

// secure reports whether cookies must travel only over TLS, which is so everywhere but on plain loopback.
func secure(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || host != "localhost" && !address.IsLoopback()
}

// cookieName has the prefix with which a browser takes a cookie from this host alone, where it can.
func cookieName(r *http.Request, name string) string {
	if secure(r) {
		return "__Host-nayose-" + name
	}
	return "nayose-" + name
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(cookieName(r, name)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie keeps a value for some seconds or, with zero, until the browser closes. A negative time removes it.
func (p *page) setCookie(name, value string, seconds int) {
	http.SetCookie(p.c.Writer, &http.Cookie{
		Name: cookieName(p.c.Request, name), Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, Secure: secure(p.c.Request), SameSite: http.SameSiteLaxMode,
	})
}

// proofOf returns what only the pages of a session know, and which does not give its secret away.
func proofOf(session string) string {
	sum := sha256.Sum256([]byte("proof " + session))
	return hex.EncodeToString(sum[:])
}

var (
	sameOrigin   = http.NewCrossOriginProtection()
	errElsewhere = &hub.Error{Problem: hub.Forbidden, Err: errors.New("the request did not come from a page of this session; load the page again, and repeat it")}
)

func checkProof(r *http.Request, session, proof string) error {
	if sameOrigin.Check(r) != nil || subtle.ConstantTimeCompare([]byte(proof), []byte(proofOf(session))) != 1 {
		return errElsewhere
	}
	return nil
}

// Caller returns who makes a request to an API from a page of the console. The cookie alone signs nobody in there.
func Caller(h *hub.Hub, r *http.Request) (*hub.Caller, error) {
	session := cookieOf(r, sessionCookie)
	caller, err := h.SessionHolder(r.Context(), session)
	if err == nil {
		err = checkProof(r, session, r.Header.Get(ProofHeader))
	}
	return caller, err
}

// readForm leaves a multipart body to be streamed.
func (p *page) readForm() error {
	if p.c.ContentType() == "multipart/form-data" {
		return nil
	}
	p.c.Request.Body = http.MaxBytesReader(p.c.Writer, p.c.Request.Body, maxFormBytes)
	if err := p.c.Request.ParseForm(); err != nil {
		return shape.Invalid("the form cannot be read: %w", err)
	}
	return nil
}

// admit lets the request go on only if it has a session and, if it could change something, comes from one of its pages.
func (p *page) admit() {
	request, session := p.c.Request, cookieOf(p.c.Request, sessionCookie)
	if session == "" {
		p.askToSignIn(p.here(), nil)
		return
	}
	caller, err := p.hub.SessionHolder(p.ctx(), session)
	if told := hub.Tell(p.ctx(), err); told != nil && told.Problem == hub.Unauthenticated {
		p.setCookie(sessionCookie, "", -1)
		p.askToSignIn(p.here(), err)
		return
	} else if err != nil {
		p.fail(err)
		return
	}
	p.caller, p.session = caller, session
	p.c.Request = request.WithContext(caller.Visit(p.ctx(), request.Method+" "+p.c.FullPath()))
	if request.Method == http.MethodGet {
		return
	}
	if err = p.readForm(); err == nil {
		err = checkProof(request, session, p.field("proof")+request.Header.Get(ProofHeader))
	}
	if err != nil {
		p.fail(err)
	}
}

// askToSignIn answers with the sign-in form, which leads on to next, and with why the last attempt failed, if it did.
func (p *page) askToSignIn(next string, cause error) {
	providers, err := p.hub.Providers(p.ctx())
	if err != nil {
		p.fail(err)
		return
	}
	status := http.StatusUnauthorized
	if cause != nil {
		fault := shape.FaultOf(p.ctx(), cause)
		p.fault, status = &fault, fault.Status
	} else if path := p.c.FullPath(); path == "/" || path == signInPath {
		status = http.StatusOK
	}
	if status == http.StatusUnauthorized {
		p.c.Header("WWW-Authenticate", `Bearer realm="nayose"`)
	}
	// A link signs in by itself only whoever is not signed in, so that none swaps a person's session unseen.
	_, ended := p.hub.SessionHolder(p.ctx(), cookieOf(p.c.Request, sessionCookie))
	body, _ := p.render(p.signInPage(providers, local(next), ended != nil)) // A buffer takes all.
	p.send(status, body)
}

func (p *page) showSignIn() { p.askToSignIn(p.query("next"), nil) }

func (p *page) signInByToken() {
	var session string
	err := p.readForm()
	if sameOrigin.Check(p.c.Request) != nil {
		err = errElsewhere
	} else if err == nil {
		session, err = p.hub.OpenSession(p.ctx(), p.field("token"))
	}
	p.enter(session, p.field("next"), err)
}

// enter gives the browser its session, in place of any that it had.
func (p *page) enter(session, next string, err error) {
	if former := cookieOf(p.c.Request, sessionCookie); err == nil && former != "" {
		if holder, ended := p.hub.SessionHolder(p.ctx(), former); ended == nil {
			err = holder.EndSession(p.ctx(), former)
		}
	}
	if err != nil {
		p.askToSignIn(next, err)
		return
	}
	p.setCookie(sessionCookie, session, 0)
	p.redirect(next)
}

// An attempt is what a browser holds while it is at a provider.
type attempt struct{ Provider, Secret, Next string }

func (p *page) beginSignIn() {
	a := attempt{Provider: p.param("provider"), Next: local(p.query("next"))}
	address, secret, err := p.hub.BeginSignIn(p.ctx(), a.Provider)
	if a.Secret = secret; err != nil {
		p.askToSignIn(a.Next, err)
		return
	}
	p.leave(attemptCookie, a, 15*60)
	p.c.Redirect(http.StatusSeeOther, address)
}

func (p *page) finishSignIn() {
	var a attempt
	var session string
	var err error
	switch p.take(attemptCookie, &a); {
	case a.Secret == "":
		err = &hub.Error{Problem: hub.Unauthenticated, Err: errors.New("this browser did not begin the sign-in, or took too long; begin again at the hub's own address")}
	case p.query("code") == "":
		refusal, _, _ := strings.Cut(p.query("error"), " ")
		err = &hub.Error{Problem: hub.Unauthenticated, Err: errors.New("the provider did not sign you in: " + refusal)}
	default:
		session, err = p.hub.FinishSignIn(p.ctx(), a.Provider, a.Secret, p.query("state"), p.query("code"))
	}
	p.enter(session, a.Next, err)
}

func (p *page) signOut() {
	if err := p.caller.EndSession(p.ctx(), p.session); err != nil {
		p.fail(err)
		return
	}
	p.setCookie(sessionCookie, "", -1)
	p.redirect("/")
}
