package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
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

const defaultAddress = "127.0.0.1:8080"

// A serving is how a hub is served.
type serving struct {
	limits api.Limits
	// tls is nil for plain HTTP.
	tls *tls.Config
}

func (p *place) serveCommand() *cobra.Command {
	var address, certificate, key, clientCA string
	var plainHTTP bool
	var how serving
	command := &cobra.Command{
		Use: "serve", Short: "Serve GraphQL and REST", Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if how.limits.Rate < 1 || how.limits.Timeout <= 0 || how.limits.LongTimeout <= 0 {
				return errors.New("--rate, --timeout and --long-timeout must be above zero")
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

// serve runs until ctx ends, and then lets requests in flight finish.
func (s serving) serve(ctx context.Context, log io.Writer, h *hub.Hub, listener net.Listener) error {
	// A server's heap is small, so without this the collector would run many times a second. Its pages are never touched.
	ballast := make([]byte, 64<<20)
	defer runtime.KeepAlive(ballast)
	// An upload renews its own deadline for reading.
	server := &http.Server{
		Handler: api.Handler(h, api.WithLimits(s.limits)), TLSConfig: s.tls,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	scheme, run := "http", server.Serve
	if s.tls != nil {
		scheme, run = "https", func(listener net.Listener) error { return server.ServeTLS(listener, "", "") }
	}
	fmt.Fprintf(log, "Serving on %s://%s\n", scheme, listener.Addr())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := run(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		h.Run(ctx)
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	})
	return group.Wait()
}
