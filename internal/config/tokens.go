package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Holding is something that a hub keeps either in clear or not at all in clear, named as a message would name it.
type Holding string

// KeysOf is the keys by which a source names an entity's records or a movement type's lines, wherever they stand.
func KeysOf(target, source string) Holding { return Holding(source + "'s " + target + " keys") }

// ValuesOf is the values of an attribute that holds no references.
func ValuesOf(owner, attribute string) Holding { return Holding(owner + "." + attribute) }

// A use is one mapping's share of a holding, at its path in the feed.
type use struct {
	Holding
	spelling feed.Spelling
	path     []string
}

func usesOf(f *feed.Feed) []use {
	owner := f.Entity + f.Movement
	uses := []use{{KeysOf(owner, f.Source), f.Key.Tokenise, []string{"key"}}}
	for _, a := range f.Attributes() {
		holding := ValuesOf(owner, a.Name)
		if a.To != "" {
			holding = KeysOf(a.To, f.SourceOf(a.Name))
		}
		uses = append(uses, use{holding, f.Map[a.Name].Tokenise, []string{"map", a.Name}})
	}
	return uses
}

// Spelling returns how a holding's values are spelt before they are hashed, or nothing if they are kept in clear.
func (c *Config) Spelling(of Holding) feed.Spelling { return c.spellings[of] }

// Tokenises reports whether any feed does.
func (c *Config) Tokenises() bool { return len(c.spellings) > 0 }

// Holdings returns all that a feed's loads put in the hub, and for each whether its clear text is kept out.
func Holdings(f *feed.Feed) map[Holding]bool {
	hidden := map[Holding]bool{Holding("the files of " + f.Name): f.Tokenises()}
	for _, u := range usesOf(f) {
		hidden[u.Holding] = u.spelling != ""
	}
	for tokenised, names := range map[bool][]string{true: f.HiddenFields(), false: f.ClearFields()} {
		for _, name := range names {
			hidden[Holding("the field "+name+" of "+f.Name)] = tokenised
		}
	}
	return hidden
}

// compileTokens demands that all feeds treat a holding alike. One that did not would leak it, and would never match.
func (c *Config) compileTokens() error {
	c.spellings = map[Holding]feed.Spelling{}
	setBy := map[Holding]string{}
	for _, name := range c.FeedNames() {
		for _, u := range usesOf(c.Feeds[name]) {
			if u.spelling != "" && setBy[u.Holding] == "" {
				c.spellings[u.Holding], setBy[u.Holding] = u.spelling, name
			}
		}
	}
	for _, name := range c.FeedNames() {
		for _, u := range usesOf(c.Feeds[name]) {
			if want := c.spellings[u.Holding]; u.spelling != want {
				err := fmt.Errorf("the feed %s tokenises %s, so this needs tokenise: %s as well", setBy[u.Holding], u.Holding, want)
				return model.At(model.At(err, u.path...), "feeds", name)
			}
		}
	}
	for _, e := range c.Entities {
		if err := c.checkRulesOnTokens(e); err != nil {
			return model.At(err, "entities", e.Name)
		}
	}
	return nil
}

// checkRulesOnTokens refuses the rules that need a value's clear text, and would go wrong on a token without a word.
func (c *Config) checkRulesOnTokens(e *Entity) error {
	tokenised := func(attribute string) bool { return c.Spelling(ValuesOf(e.Name, attribute)) != "" }
	if e.Scoped() && (tokenised(e.Spec.Scope.Bottler) || tokenised(e.Spec.Scope.Branch)) {
		return model.At(errors.New("policies name bottlers and branches, so those cannot be tokenised"), "scope")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Match.Values)) {
		value := e.Match.Values[name]
		if value.From == "" {
			value.From = name
		}
		if tokenised(value.From) && len(value.As)+len(value.Ignore) > 0 {
			err := fmt.Errorf("%s is a token by now; normalise it with tokenise, and drop placeholders with blank, in its mappings", value.From)
			return model.At(err, "match", "values", name)
		}
	}
	return nil
}
