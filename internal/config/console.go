package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A ConsoleSpec sets up the web console, which needs none of it.
type ConsoleSpec struct {
	// Where browsers reach the hub, such as https://nayose.example.com. Providers send people back to /console/oidc/return there.
	URL string `yaml:"url,omitempty"`
	// The providers of sign_in.oidc with which people sign in to the console, by name.
	Providers map[string]ClientSpec `yaml:"providers,omitempty"`
	// What pages call entities, attributes and sources, by name. One that is not listed is shown by its name.
	Labels map[string]model.Label `yaml:"labels,omitempty"`
}

// A ClientSpec is the console as an OpenID Connect provider has registered it.
type ClientSpec struct {
	// The ID that the provider gave it.
	ClientID string `yaml:"client_id"`
	// Its secret. A public client has none.
	ClientSecret *connectors.Secret `yaml:"client_secret,omitempty"`
	// The scopes, beside openid, that put the mapped claims in the ID token.
	Scopes []string `yaml:"scopes,omitempty"`
}

func (c *Config) compileConsole(document, connectors.ReadFile) error {
	spec := c.Spec.Console
	for _, name := range slices.Sorted(maps.Keys(spec.Providers)) {
		err := model.AllKnown("provider", []string{name}, slices.Sorted(maps.Keys(c.Spec.SignIn.OIDC)))
		if err == nil && spec.Providers[name].ClientID == "" {
			err = errors.New("it needs the client_id that the provider gave the console")
		}
		if err != nil {
			return model.At(err, "console", "providers", name)
		}
	}
	if spec.URL == "" && len(spec.Providers) == 0 {
		return nil
	}
	address, err := url.Parse(spec.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" ||
		strings.TrimSuffix(spec.URL, "/") != address.Scheme+"://"+address.Host {
		return model.At(fmt.Errorf("providers need the url at which browsers reach the hub, with no path, such as https://nayose.example.com, not %q", spec.URL), "console")
	}
	return nil
}
