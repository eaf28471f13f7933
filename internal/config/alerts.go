package config

import "github.com/nayose-mdm/nayose/connectors"

type AlertsSpec struct{}

func (c *Config) compileAlerts(document, connectors.ReadFile) error { return nil }
