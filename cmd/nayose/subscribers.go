package main

import "github.com/spf13/cobra"

func (p *place) subscriberCommands() []*cobra.Command { return nil }
