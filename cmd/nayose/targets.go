package main

import "github.com/spf13/cobra"

func (p *place) targetCommands() []*cobra.Command { return nil }
