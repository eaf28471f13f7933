package main

import "github.com/spf13/cobra"

func (p *place) movementCommands() []*cobra.Command { return nil }
