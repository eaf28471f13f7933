package config

import "github.com/nayose-mdm/nayose/connectors"

type PullSpec struct{}

func (c *Config) compilePulls(document, connectors.ReadFile) error { return nil }
