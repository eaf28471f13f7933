package main

import "github.com/spf13/cobra"

func (p *place) periodCommands() []*cobra.Command { return nil }
