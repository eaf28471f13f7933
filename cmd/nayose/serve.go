package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/api"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const defaultAddress = "127.0.0.1:8080"

func (p *place) serveCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use: "serve", Short: "Serve GraphQL and REST", Args: cobra.NoArgs,
		RunE: p.withHub(func(cmd *cobra.Command, _ []string, h *hub.Hub) error {
			listener, err := listen(address)
			if err != nil {
				return err
			}
			return serve(cmd.Context(), cmd.ErrOrStderr(), h, listener)
		}),
	}
	command.Flags().StringVar(&address, "listen", defaultAddress, "the address to serve on")
	return command
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// serve runs until ctx ends, and then lets requests in flight finish.
func serve(ctx context.Context, log io.Writer, h *hub.Hub, listener net.Listener) error {
	server := &http.Server{Handler: api.Handler(h), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	fmt.Fprintf(log, "Serving on http://%s\n", listener.Addr())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		h.Run(ctx)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	})
	return group.Wait()
}
