package main

import "github.com/spf13/cobra"

func (p *place) pullCommands() []*cobra.Command { return nil }
