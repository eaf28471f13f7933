package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/api"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const (
	defaultAddress = "127.0.0.1:8080"
	defaultGrace   = 20 * time.Second
	// handBack is how long a hub that has answered its last request has to save cursors and hand back jobs.
	handBack = 10 * time.Second
)

// A serving is how a hub is served.
type serving struct {
	limits api.Limits
	// tls is nil for plain HTTP.
	tls *tls.Config
	// drain is how long it takes new requests once it is unready, and grace how long those in flight then have.
	drain, grace time.Duration
}

func (p *place) serveCommand(log *logging) *cobra.Command {
	var address, certificate, key, clientCA string
	var plainHTTP bool
	var how serving
	command := &cobra.Command{
		Use: "serve", Short: "Serve GraphQL and REST", Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if how.limits.Rate < 1 || how.limits.Timeout <= 0 || how.limits.LongTimeout <= 0 || how.grace <= 0 || how.drain < 0 {
				return errors.New("--rate, --timeout, --long-timeout and --grace must be above zero, and --drain not below it")
			}
			if certificate+key+clientCA != "" {
				how.tls, err = loadTLS(certificate, key, clientCA)
			} else if !plainHTTP {
				address, err = loopbackOnly(address)
			}
			return err
		},
		RunE: p.withHub(func(cmd *cobra.Command, _ []string, h *hub.Hub) error {
			listener, err := listen(address)
			if err != nil {
				return err
			}
			context.AfterFunc(cmd.Context(), how.abandon)
			if log.json() {
				return how.serve(cmd.Context(), io.Discard, h, listener)
			}
			return how.serve(cmd.Context(), cmd.ErrOrStderr(), h, listener)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&address, "listen", defaultAddress, "the address to serve on")
	flags.StringVar(&certificate, "tls-cert", "", "PEM file of the server's certificate and its chain")
	flags.StringVar(&key, "tls-key", "", "PEM file of the server's private key")
	flags.StringVar(&clientCA, "client-ca", "", "PEM file of the authorities whose client certificates may sign in")
	flags.BoolVar(&plainHTTP, "plain-http", false, "serve beyond loopback without TLS, as behind a proxy that has it")
	flags.IntVar(&how.limits.Rate, "rate", api.DefaultLimits.Rate, "the requests a second that one subject may make")
	flags.DurationVar(&how.limits.Timeout, "timeout", api.DefaultLimits.Timeout, "how long a read may take")
	flags.DurationVar(&how.limits.LongTimeout, "long-timeout", api.DefaultLimits.LongTimeout, "how long a write or a download may take")
	flags.DurationVar(&how.drain, "drain", 0, "how long to go on serving after a signal to stop, unready, while a load balancer notices")
	flags.DurationVar(&how.grace, "grace", defaultGrace, "how long requests in flight then have to finish")
	command.MarkFlagsMutuallyExclusive("plain-http", "tls-cert")
	return command
}

// loopbackOnly resolves an address, so that what was checked is what is served on.
func loopbackOnly(address string) (string, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if !resolved.IP.IsLoopback() {
		return "", fmt.Errorf("%s is beyond loopback, where tokens and records would travel unencrypted; "+
			"give --tls-cert and --tls-key, or --plain-http if a proxy in front has TLS", address)
	}
	return resolved.String(), nil
}

func loadTLS(certificate, key, clientCA string) (*tls.Config, error) {
	if certificate == "" || key == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert %s and --tls-key %s: %w", certificate, key, err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if clientCA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(clientCA)
	if err != nil {
		return nil, fmt.Errorf("--client-ca: %w", err)
	}
	// A client with no certificate can still sign in with a token.
	config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--client-ca %s holds no certificate in PEM form", clientCA)
	}
	return config, nil
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve runs until ctx ends. It then turns unready, lets requests in flight finish, and last ends the hub's duties, on
// which those may be waiting.
func (s serving) serve(ctx context.Context, log io.Writer, h *hub.Hub, listener net.Listener) error {
	// A server's heap is small, so without this the collector would run many times a second. Its pages are never touched.
	ballast := make([]byte, 64<<20)
	defer runtime.KeepAlive(ballast)
	// An upload renews its own deadline for reading.
	server := &http.Server{
		Handler: api.Identified(api.Handler(h, s.limits)), TLSConfig: s.tls,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	scheme, run := "http", server.Serve
	if s.tls != nil {
		scheme, run = "https", func(listener net.Listener) error { return server.ServeTLS(listener, "", "") }
	}
	url := scheme + "://" + listener.Addr().String()
	fmt.Fprintln(log, "Serving on", url)
	slog.Info("serving", "url", url, "version", version())
	duties, endDuties := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := run(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		h.Run(duties)
		return nil
	})
	group.Go(func() error {
		defer endDuties()
		<-ctx.Done()
		h.Withdraw()
		slog.Info("stopping", "within", s.stopLimit().String())
		// Clients that hold connections open are sent to other replicas after their next answer.
		server.SetKeepAlivesEnabled(false)
		time.Sleep(s.drain)
		grace, cancel := context.WithTimeout(duties, cmp.Or(s.grace, defaultGrace))
		defer cancel()
		if server.Shutdown(grace) != nil {
			slog.Warn("requests that outlasted --grace were cut off")
		}
		return server.Close()
	})
	defer slog.Info("stopped")
	return group.Wait()
}

func (s serving) stopLimit() time.Duration { return s.drain + cmp.Or(s.grace, defaultGrace) + handBack }

// abandon ends a process that has not stopped in time. That is as safe as any kill.
func (s serving) abandon() {
	time.Sleep(s.stopLimit())
	slog.Error("gave up waiting for work to end; the next hub to serve takes it over")
	os.Exit(1)
}
