package config

import "github.com/nayose-mdm/nayose/connectors"

type ReconciliationSpec struct{}

type Reconciliation struct{}

func (c *Config) compileReconciliations(document, connectors.ReadFile) error { return nil }
