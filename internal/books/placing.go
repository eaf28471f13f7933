package books

import (
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// ScopeOn returns the scope in which the report puts a line of a day that names a route by one of its keys.
func ScopeOn(entity *config.Entity, route *store.Version, key model.Reference, day model.Date) model.Scope {
	return (&directory{entity: entity}).scope(&listing{Version: route}, key, day)
}

// CaseSizeOn returns the units in a case of a product as the report counts them, from the sources that sees admits.
func CaseSizeOn(entity *config.Entity, product *store.Version, day model.Date, sees survive.Sees) string {
	return entity.Text(pricing(product.Members, day), writeoff.UnitsPerCase, day, sees)
}
