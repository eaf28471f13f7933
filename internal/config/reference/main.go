// Command reference writes the configuration's JSON Schema and reference page from the Go types and their comments.
// Its argument is the module's root.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference ROOT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	schema, err := reflectSchema()
	if err != nil {
		return err
	}
	page, err := referencePage(schema)
	if err != nil {
		return err
	}
	loosen(schema)
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile("docs/nayose.schema.json", append(text, '\n'), 0o644), os.WriteFile("docs/reference.md", page, 0o644))
}
