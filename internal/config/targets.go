package config

import "github.com/nayose-mdm/nayose/connectors"

type TargetSpec struct{}

type Target struct{}

func (c *Config) compileTargets(document, connectors.ReadFile) error { return nil }
