package main

import "github.com/spf13/cobra"

func (p *place) reconciliationCommands() []*cobra.Command { return nil }
