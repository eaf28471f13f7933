package store

import (
	"reflect"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A Configuration is one that the hub has run under.
type Configuration struct {
	ID          model.Revision
	Fingerprint string
	Engine      int
	Bundle      config.Bundle  `gorm:"serializer:json"`
	Config      *config.Config `gorm:"-"`
}

// Adopt puts a configuration in force from the transaction's revision on.
func (t *Tx) Adopt(c *config.Config, engine int) error {
	t.Head.Configuration, t.adopted = t.Head.Revision, &Configuration{t.Head.Revision, c.Fingerprint, engine, c.Bundle, c}
	return t.db.Create(t.adopted).Error
}

// InForce returns the configuration of the transaction's revision, or nil in an empty hub.
func (t *Tx) InForce() (*Configuration, error) { return t.Configuration(t.Head.Configuration) }

// Configuration returns the configuration that a revision adopted, compiled, or nil.
func (t *Tx) Configuration(id model.Revision) (*Configuration, error) {
	if t.adopted != nil && t.adopted.ID == id {
		return t.adopted, nil
	}
	if known, ok := t.store.configurations.Load(id); ok {
		return known.(*Configuration), nil
	}
	c, err := first[Configuration](t.db.Where("id = ?", id))
	if c == nil {
		return nil, err
	}
	if offered := t.store.Compiled; offered != nil && reflect.DeepEqual(offered.Bundle, c.Bundle) {
		c.Config = offered
	} else if c.Config, err = c.Bundle.Open(); err != nil {
		return nil, err
	}
	known, _ := t.store.configurations.LoadOrStore(id, c)
	return known.(*Configuration), nil
}

// Configurations returns every configuration that the hub has run under, oldest first, without compiling them.
func (t *Tx) Configurations() ([]*Configuration, error) {
	return all[*Configuration](t.db.Order("id"))
}

// Adoptions returns, in order, the revisions that put a configuration in force.
func (t *Tx) Adoptions() (ids []model.Revision, err error) {
	err = t.db.Raw("SELECT id FROM configurations ORDER BY id").Scan(&ids).Error
	return ids, err
}
