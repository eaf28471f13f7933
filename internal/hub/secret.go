package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/secret"
	"github.com/nayose-mdm/nayose/internal/store"
)

// readSecret returns the key of the secret that the options give, or nil.
func readSecret(o Options, hubFolder string) (*secret.Key, error) {
	switch {
	case o.Secret != "" && o.SecretFile != "":
		return nil, errors.New("set only one of NAYOSE_SECRET and NAYOSE_SECRET_FILE")
	case o.Secret != "":
		return secret.New(o.Secret)
	case o.SecretFile == "":
		return nil, nil
	}
	path, err := filepath.Abs(o.SecretFile)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the secret's file: %w", err)
	}
	if hubFolder, err = filepath.EvalSymlinks(hubFolder); err != nil {
		return nil, err
	}
	if relative, err := filepath.Rel(hubFolder, path); err == nil && filepath.IsLocal(relative) {
		return nil, fmt.Errorf("the secret's file %s is in the hub's folder, so every copy of the hub would hold it; move it out", o.SecretFile)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the secret's file: %w", err)
	}
	return secret.New(string(text))
}

// secret returns the process's key, unless it has none or the hub has used another.
func (h *Hub) secret(ctx context.Context) (*secret.Key, error) {
	key := h.blobs.Secret
	if key == nil {
		return nil, shown(secret.ErrMissing)
	}
	if h.secretBound.Load() {
		return key, nil
	}
	check, err := h.store.Inbox.SecretCheck(ctx)
	if err != nil {
		return nil, err
	}
	if check != "" && check != key.Check() {
		return nil, &Error{Waiting, secret.ErrDifferent}
	}
	h.secretBound.Store(check != "")
	return key, nil
}

// bindSecret returns the key for something that will be stored. The first such key is the hub's for good.
func (h *Hub) bindSecret(ctx context.Context) (*secret.Key, error) {
	if key := h.blobs.Secret; key != nil && !h.secretBound.Load() {
		if err := h.store.Inbox.BindSecret(ctx, key.Check()); err != nil {
			return nil, err
		}
	}
	return h.secret(ctx)
}

// configure puts a configuration in force, unless it would call tokenised what the hub holds in clear, or the reverse.
func (h *Hub) configure(ctx context.Context, commit *applier.Commit, next *config.Config) error {
	if err := h.checkTokenising(ctx, commit, next); err != nil {
		return err
	}
	return commit.Configure(next)
}

func (h *Hub) checkTokenising(ctx context.Context, commit *applier.Commit, next *config.Config) error {
	if commit.Config == nil || !commit.Config.Tokenises() && !next.Tokenises() {
		return nil
	}
	// changed holds what the next configuration treats otherwise than the one in force, and whether it hides it.
	changed, now := holdings(next), holdings(commit.Config)
	maps.DeleteFunc(changed, func(holding config.Holding, hidden bool) bool {
		was, known := now[holding]
		return known && was == hidden
	})
	if len(changed) == 0 {
		return nil
	}
	past, err := commit.Tx.Configurations()
	if err != nil {
		return err
	}
	// History keeps what earlier configurations stored, even of mappings and feeds that are gone.
	for _, stored := range past {
		if stored, err = commit.Tx.Configuration(stored.ID); err != nil {
			return err
		}
		if err := h.checkLoads(ctx, stored.Config, changed); err != nil {
			return err
		}
	}
	return h.checkActs(ctx, next, changed)
}

func holdings(cfg *config.Config) map[config.Holding]bool {
	all := map[config.Holding]bool{}
	for _, f := range cfg.Feeds {
		maps.Copy(all, config.Holdings(f))
	}
	return all
}

// checkLoads looks at receipts, since a refused or discarded load's file is kept too.
func (h *Hub) checkLoads(ctx context.Context, past *config.Config, changed map[config.Holding]bool) error {
	for _, name := range past.FeedNames() {
		held := config.Holdings(past.Feeds[name])
		for _, holding := range slices.Sorted(maps.Keys(held)) {
			hide, changes := changed[holding]
			if !changes || hide == held[holding] {
				continue
			}
			receipts, err := h.store.Inbox.Receipts(ctx, store.ReceiptFilter{Feeds: []string{name}, Limit: 1})
			if err != nil {
				return err
			}
			if len(receipts) > 0 {
				return refuseChange(holding, hide, fmt.Sprintf("load %d of the feed %s", receipts[0].ID, name))
			}
		}
	}
	return nil
}

func (h *Hub) checkActs(ctx context.Context, next *config.Config, changed map[config.Holding]bool) error {
	for before := model.ActID(0); ; {
		acts, err := h.store.Inbox.Acts(ctx, "", before, MaxPage)
		if len(acts) == 0 {
			return err
		}
		for _, act := range acts {
			before = act.ID
			err := replaceTexts(next, act, func(holding config.Holding, text string) (string, error) {
				if hide, changes := changed[holding]; changes && hide != secret.IsToken(text) {
					return "", refuseChange(holding, hide, fmt.Sprintf("act %d", act.ID))
				}
				return text, nil
			})
			if err != nil {
				return err
			}
		}
	}
}

func refuseChange(holding config.Holding, hide bool, by string) error {
	if hide {
		return fail(Conflict, "%s cannot be tokenised here: %s has left clear text in this hub, whose files and history are never rewritten; "+
			"load the files into a new hub under this configuration, then destroy this one's folder, database and backups", holding, by)
	}
	return fail(Conflict, "%s must stay tokenised: %s came on the promise that its clear text is never stored; "+
		"to keep it in clear, load the files into a new hub", holding, by)
}
