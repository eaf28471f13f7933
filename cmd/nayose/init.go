package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/examples/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init DIR", Short: "Write a small starting configuration, and sample files for it", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := writeStarter(args[0]); err != nil {
				return err
			}
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), `Wrote nayose.yaml, and two made-up deliveries in files. Next:

  cd %s
  export NAYOSE_CONFIG="$PWD/nayose.yaml" NAYOSE_DATA="$PWD/nayose-data"
  nayose load files
  nayose export machine
  nayose show machine/field:F-17
  nayose token create me --attr role=admin
  nayose serve
`, shellWord(dir))
			return nil
		},
	}
}

// writeStarter writes nothing if any of its files is there already.
func writeStarter(dir string) error {
	err := fs.WalkDir(starter.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		if _, err = os.Lstat(path); err == nil {
			return fmt.Errorf("%s is there already, so nothing was written; choose another folder", path)
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, starter.Files)
}

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if bareWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
