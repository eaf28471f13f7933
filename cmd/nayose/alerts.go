package main

import "github.com/spf13/cobra"

func (p *place) alertCommands() []*cobra.Command { return nil }
