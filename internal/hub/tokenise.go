package hub

import (
	"errors"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/secret"
	"github.com/nayose-mdm/nayose/internal/store"
)

// stored returns a caller's text as the hub holds it: its token if the holding is tokenised, unless it is one already.
func (v *View) stored(holding config.Holding, text string) (string, error) {
	spelling := v.config.Spelling(holding)
	if spelling == "" || text == "" || secret.IsToken(text) {
		return text, nil
	}
	key, err := v.caller.hub.secret(v.ctx)
	if err != nil {
		return "", err
	}
	token, _ := spelling.Token(key, text) // What no feed could have read has no token, and so finds nothing.
	return token, nil
}

// storedKeys returns keys of an entity as the hub holds them.
func (v *View) storedKeys(entity string, keys []model.Reference) (stored []model.Reference, err error) {
	if !v.config.Tokenises() {
		return keys, nil
	}
	stored = slices.Clone(keys)
	for i, key := range keys {
		if stored[i].Key, err = v.stored(config.KeysOf(entity, key.Source), key.Key); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// A replacer returns what is to stand in place of one of a holding's texts.
type replacer func(config.Holding, string) (string, error)

// replaceValue replaces a canonical value, each member of a list, or the key of each reference.
func replaceValue(entity string, a *model.Attribute, value string, replace replacer) (_ string, err error) {
	if value == "" {
		return "", nil
	}
	members := []string{value}
	if a.Type == model.TypeList {
		members = strings.Split(value, model.ListSeparator)
	}
	for i, member := range members {
		if a.To == "" {
			members[i], err = replace(config.ValuesOf(entity, a.Name), member)
		} else {
			reference := model.ParseReference(member)
			reference.Key, err = replace(config.KeysOf(a.To, reference.Source), reference.Key)
			members[i] = reference.String()
		}
		if err != nil {
			return "", err
		}
	}
	slices.Sort(members)
	return strings.Join(slices.Compact(members), model.ListSeparator), nil
}

// replaceTexts replaces the keys and the values that an act holds.
func replaceTexts(cfg *config.Config, act *store.Act, replace replacer) (err error) {
	request, entity := &act.Request, cfg.Entity(act.Entity)
	for i, key := range request.Keys {
		if request.Keys[i].Key, err = replace(config.KeysOf(act.Entity, key.Source), key.Key); err != nil {
			return err
		}
	}
	if entity == nil {
		return nil
	}
	for _, a := range entity.Attributes {
		if value, set := request.Values[a.Name]; set {
			if request.Values[a.Name], err = replaceValue(entity.Name, a, value, replace); err != nil {
				return err
			}
		}
	}
	return nil
}

// conceal takes out of an act all clear text of what is tokenised.
func (v *View) conceal(act *store.Act) error {
	if act.Kind == model.ActCorrect {
		return v.sealCorrection(act)
	}
	return replaceTexts(v.config, act, func(holding config.Holding, text string) (string, error) {
		if v.config.Spelling(holding) == "" || secret.IsToken(text) {
			return text, nil
		}
		if err := checkUnquoted(act.Reason, text); err != nil {
			return "", err
		}
		key, err := v.caller.hub.bindSecret(v.ctx)
		if err != nil {
			return "", err
		}
		token, err := v.config.Spelling(holding).Token(key, text)
		if token == "" || err != nil {
			return "", fail(Invalid, "%s: no token can be made of a placeholder, or of what a spreadsheet has spoilt; give the whole value", holding)
		}
		return token, nil
	})
}

func (v *View) sealCorrection(act *store.Act) error {
	load, err := v.Load(act.Request.Load)
	if err != nil {
		return err
	}
	f, correction := v.config.Feeds[load.Feed], &act.Request.Correction
	if !f.Tokenises() {
		return nil
	}
	for _, name := range f.HiddenFields() {
		if err := checkUnquoted(act.Reason, correction.Fields[name]); err != nil {
			return err
		}
	}
	key, err := v.caller.hub.secret(v.ctx)
	if err == nil {
		*correction = correction.Seal(key)
	}
	return err
}

// A shorter text than this is in many a reason by chance.
const shortestQuote = 4

func checkUnquoted(reason, text string) error {
	if len(text) >= shortestQuote && strings.Contains(reason, text) {
		return fail(Invalid, "the reason repeats a value that is tokenised, and reasons are kept in clear; leave the value out of it")
	}
	return nil
}

// storedValues returns a copy of an entity's canonical values as the hub would hold them.
func (v *View) storedValues(entity *config.Entity, values []model.Value) (stored []model.Value, err error) {
	stored = slices.Clone(values)
	for i, value := range values {
		if stored[i].Text, err = replaceValue(entity.Name, entity.Attributes.Named(value.Attribute), value.Text, v.stored); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// storedCondition returns a condition with its values as the hub holds them. A token can only be equal or not.
func (v *View) storedCondition(entity string, a *model.Attribute, c Condition) (_ Condition, err error) {
	if len(c.Values) > 0 && c.Op != Is && c.Op != IsNot && v.config.Spelling(config.ValuesOf(entity, a.Name)) != "" {
		return c, fail(Invalid, "%s is tokenised, which %s cannot test; give whole values to %s", a.Name, c.Op, Is)
	}
	c.Values = slices.Clone(c.Values)
	for i, text := range c.Values {
		if a.To != "" && !strings.Contains(text, ":") {
			continue // It is a golden ID.
		}
		if c.Values[i], err = replaceValue(entity, a, text, v.stored); err != nil {
			return c, err
		}
	}
	return c, nil
}

// opens reports whether the subject may see a load's encrypted rows and causes: it sent them, or is one who mends them.
func (v *View) opens(load *Load) bool {
	f := v.config.Feeds[load.Feed]
	return f != nil && (load.Sender == v.caller.subject.Name || v.wholly(access.Steward, feedTarget(f)))
}

// OpenLoad is Load, with a cause that is kept encrypted in clear. It is for a person's eyes, never for a log.
func (v *View) OpenLoad(id model.LoadID) (*Load, error) {
	load, err := v.Load(id)
	if err != nil || load.Cause != feed.SealedCause || !v.opens(load) {
		return load, err
	}
	receipt, err := v.caller.hub.store.Inbox.Receipt(v.ctx, id)
	if err != nil || receipt.SealedCause == nil {
		return load, err
	}
	key, err := v.caller.hub.secret(v.ctx)
	if err != nil {
		return nil, err
	}
	cause, err := key.Open(receipt.SealedCause)
	load.Cause = string(cause)
	return load, err
}

// OpenQuarantine is Quarantine, with rows and causes that are kept encrypted in clear. It is for a person's eyes,
// never for a log.
func (v *View) OpenQuarantine(id model.LoadID, after int64, limit int) ([]QuarantinedRow, error) {
	rows, err := v.Quarantine(id, after, limit)
	if err != nil || len(rows) == 0 || !rows[0].Sealed() {
		return rows, err
	}
	load, err := v.Load(id)
	if err != nil {
		return nil, err
	}
	if !v.opens(load) {
		for i := range rows {
			rows[i].Raw = nil
		}
		return rows, nil
	}
	key, err := v.caller.hub.secret(v.ctx)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = rows[i].Open(key)
	}
	return rows, err
}

// disclosed returns the error of a trial, which keeps nothing, with any cause that a real load would encrypt.
func disclosed(err error) error {
	if sealed, is := errors.AsType[applier.Sealed](err); is {
		return fail(Conflict, "%s", strings.Replace(err.Error(), feed.SealedCause, sealed.Cause, 1))
	}
	return err
}
