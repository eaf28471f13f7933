package config

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// fingerprint hashes the meaning of parts of a configuration. YAML writes maps in the order of their keys.
func fingerprint(parts ...any) (string, error) {
	hash := sha256.New()
	err := yaml.NewEncoder(hash).Encode(parts)
	return hex.EncodeToString(hash.Sum(nil)[:6]), err
}

func (c *Config) takeFingerprints() (err error) {
	var order []string
	for _, entity := range c.Entities {
		for _, attribute := range entity.Attributes {
			order = append(order, attribute.Name)
		}
		if entity.print, err = fingerprint(entity.Spec, entity.Match); err != nil {
			return err
		}
	}
	files := map[string]string{}
	for name, content := range c.Bundle.Files {
		sum := sha256.Sum256(content)
		files[name] = hex.EncodeToString(sum[:])
	}
	c.Fingerprint, err = fingerprint(c.Spec, order, files)
	return err
}

func (c *Config) feedPrint(f *feed.Feed, layouts [][]byte) (string, error) {
	reading := f.Spec
	reading.Description, reading.HoldAbove, reading.Control = "", nil, nil
	reading.Gates, reading.Expect, reading.Port = nil, nil, nil
	reading.Priority = ""
	if !f.Snapshot && (f.Replaces == nil || !f.ReplacesByName()) {
		reading.Files = nil
	}
	var entries []map[string]string
	for _, valueMap := range f.Maps {
		entries = append(entries, valueMap.Entries)
	}
	attributes, effects := c.Spec.Entities[f.Entity].Attributes, map[string]model.Effect{}
	if f.Type != nil {
		attributes = c.Spec.Movements[f.Movement].Attributes
		for _, kind := range f.Type.Kinds {
			effects[kind.Name] = kind.Effect
		}
	}
	mapped := map[string]model.Attribute{}
	for name := range f.Map {
		mapped[name] = model.Attribute{Type: attributes[name].Type, To: attributes[name].To, Dated: attributes[name].Dated, Scale: attributes[name].Scale}
	}
	texts := make([]string, len(layouts))
	for i, layout := range layouts {
		texts[i] = string(layout)
	}
	return fingerprint(reading, entries, mapped, effects, c.Spec.Movements[f.Movement].Required, texts, c.Spec.TimeZone)
}

// ReadsAlike reports whether a feed's files give the same rows under both configurations.
func (c *Config) ReadsAlike(other *Config, feed string) bool {
	return c.feedPrints[feed] == other.feedPrints[feed]
}

// SameAs reports whether an entity has the same attributes and rules as another configuration's, which may be nil.
func (e *Entity) SameAs(other *Entity) bool { return other != nil && e.print == other.print }

// SurvivesAlike reports whether the same source records give the same golden values under both entities' rules.
func (e *Entity) SurvivesAlike(other *Entity) bool {
	return reflect.DeepEqual(e.Spec.Survivorship, other.Spec.Survivorship) && !slices.ContainsFunc(other.Attributes, func(a *model.Attribute) bool {
		now := e.Attributes.Named(a.Name)
		return now == nil || now.Type != a.Type || now.Dated != a.Dated
	})
}

// SurvivingWith returns some attributes, and those that survive together with them.
func (e *Entity) SurvivingWith(names ...string) (attributes model.Attributes) {
	for i, attribute := range e.Attributes {
		if slices.ContainsFunc(names, func(name string) bool {
			j := e.Attributes.Index(name)
			return j == i || j >= 0 && e.Survival.Together(i, j)
		}) {
			attributes = append(attributes, attribute)
		}
	}
	return attributes
}
