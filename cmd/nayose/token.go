package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) tokenCommand() *cobra.Command {
	revoke := &cobra.Command{
		Use: "revoke NAME", Short: "End a token at once", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			return owner.RevokeToken(cmd.Context(), args[0])
		}),
	}
	list := &cobra.Command{
		Use: "list", Short: "List tokens", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			tokens, err := owner.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			t := table{{"NAME", "CLAIMS", "CREATED", "EXPIRES", "REVOKED"}}
			for _, token := range tokens {
				t.add(token.Name, token.Claims.String(), clock(token.Created), clock(token.Expires), clock(token.Revoked))
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
	return group("token", "Create, list and revoke bearer tokens", p.tokenCreateCommand(), list, revoke)
}

func (p *place) tokenCreateCommand() *cobra.Command {
	var attrs []string
	var lifetime time.Duration
	command := &cobra.Command{
		Use: "create NAME --attr role=finance [--attr bottler=east]", Short: "Print a new bearer token, once", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			claims, err := parseClaims(attrs)
			if err != nil {
				return err
			}
			secret, err := owner.CreateToken(cmd.Context(), args[0], claims, lifetime)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		}),
	}
	command.Flags().StringArrayVar(&attrs, "attr", nil, "a claim as NAME=VALUE; repeat it for more claims or values")
	command.Flags().DurationVar(&lifetime, "expires-in", 0, "how long it lasts, such as 720h (default for ever)")
	return command
}

func parseClaims(attrs []string) (access.Claims, error) {
	claims := access.Claims{}
	for _, attr := range attrs {
		name, value, _ := strings.Cut(attr, "=")
		if value == "" {
			return nil, fmt.Errorf("--attr %q is not of the form NAME=VALUE", attr)
		}
		claims[name] = append(claims[name], value)
	}
	return claims, nil
}
