package config

import "github.com/nayose-mdm/nayose/connectors"

type SubscriberSpec struct{}

func (c *Config) compileSubscribers(document, connectors.ReadFile) error { return nil }
