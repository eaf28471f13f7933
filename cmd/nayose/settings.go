package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
)

// secretSetting returns a setting that can hold a password: the flag, or else the variable, or else the content of the file that
// the variable's _FILE form names. Its errors quote none of it.
func secretSetting(flag, variable string) (string, error) {
	text, path := cmp.Or(flag, os.Getenv(variable)), os.Getenv(variable+"_FILE")
	if flag == "" && path != "" {
		if text != "" {
			return "", fmt.Errorf("set only one of %s and %[1]s_FILE", variable)
		}
		content, err := (&connectors.Secret{File: path}).Read()
		if err != nil {
			return "", fmt.Errorf("%s_FILE: %w", variable, err)
		}
		// To go on would be to open another hub, in the local folder.
		if text = strings.TrimSpace(content); text == "" {
			return "", fmt.Errorf("%s_FILE: %s is empty", variable, path)
		}
	}
	if !passwordIsEscaped(text) {
		return "", fmt.Errorf("the URL of %s is ambiguous; in a password write @ as %%40, / as %%2F, ? as %%3F, # as %%23 and %% as %%25", variable)
	}
	return text, nil
}

// passwordIsEscaped reports false for a URL in which a driver would take part of the password for a host or a database,
// and so name it in an error.
func passwordIsEscaped(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	at := strings.LastIndexByte(rest, '@')
	if query := strings.IndexByte(rest, '?'); query >= 0 && query < at && strings.Contains(rest[query:at], "=") {
		at = strings.LastIndexByte(rest[:query], '@')
	}
	user := rest[:max(at, 0)]
	_, err := url.PathUnescape(user)
	return err == nil && !strings.ContainsAny(user, "@/?# ")
}
