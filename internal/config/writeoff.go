package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A WriteOffSpec sets up the write-off report.
type WriteOffSpec struct {
	// The ISO 4217 code of all amounts.
	Currency string `yaml:"currency"`
	// The decimal places to which each line's amount is rounded.
	Decimals int32 `yaml:"decimals,omitempty"`
	// The movement type of stock. It needs the references machine, product and route and the number quantity, and may have the flag in_cases, the references reverses and twin, and the text note. Its products need cost, and may have cost_per and units_per_case.
	Stock string `yaml:"stock"`
	// The movement type of scrapped machines. It needs the reference machine and the money cost, depreciation and proceeds.
	Scrap string `yaml:"scrap,omitempty"`
}

// A role is an attribute that the write-off report knows by name.
type role struct {
	name     string
	as       model.Type
	optional bool
}

func checkRoles(owner string, all model.Attributes, roles ...role) error {
	for _, r := range roles {
		if r.optional && all.Named(r.name) == nil {
			continue
		}
		if err := need(all, r.name, r.as); err != nil {
			return fmt.Errorf("the report needs %s to have the %s %s: %w", owner, r.as, r.name, err)
		}
	}
	return nil
}

func (c *Config) checkWriteOff() error {
	spec := c.Spec.WriteOff
	if spec == nil {
		return nil
	}
	if len(spec.Currency) != 3 || spec.Decimals < 0 || spec.Decimals > maxScale {
		return fmt.Errorf("the report needs a currency of three letters, and from 0 to %d decimals", maxScale)
	}
	stock, err := c.writeOffMovement(spec.Stock, []string{writeoff.Quantity}, model.Loss, model.Gain, model.Reversal)
	if err == nil {
		err = c.checkStock(stock)
	}
	if err != nil || spec.Scrap == "" {
		return model.At(err, "stock")
	}
	scrap, err := c.writeOffMovement(spec.Scrap, []string{writeoff.Cost, writeoff.Depreciation}, model.Scrapping)
	if err == nil {
		err = checkRoles(scrap.Name, scrap.Attributes, role{writeoff.Machine, model.TypeReference, false}, role{writeoff.Cost, model.TypeMoney, false},
			role{writeoff.Depreciation, model.TypeMoney, false}, role{writeoff.Proceeds, model.TypeMoney, false})
	}
	if err == nil && scrap.Attributes.Named(writeoff.Machine).To != stock.Attributes.Named(writeoff.Machine).To {
		err = errors.New("stock and scrap must refer to the same entity as their machine")
	}
	return model.At(err, "scrap")
}

func (c *Config) writeOffMovement(name string, required []string, effects ...model.Effect) (*model.MovementType, error) {
	t := c.Movements[name]
	if t == nil {
		return nil, model.Unknown("movement type", name, slices.Sorted(maps.Keys(c.Movements)))
	}
	for _, kind := range t.Kinds {
		if kind.Effect != "" && !slices.Contains(effects, kind.Effect) {
			return nil, fmt.Errorf("the kind %s of %s is a %s, where only %v belong", kind.Name, name, kind.Effect, effects)
		}
	}
	for _, attribute := range required {
		if !slices.Contains(c.Spec.Movements[name].Required, attribute) {
			return nil, fmt.Errorf("%s must list %s as required, or a line without it would count as nothing", name, attribute)
		}
	}
	return t, nil
}

func (c *Config) checkStock(stock *model.MovementType) error {
	err := checkRoles(stock.Name, stock.Attributes,
		role{writeoff.Machine, model.TypeReference, false}, role{writeoff.Product, model.TypeReference, false},
		role{writeoff.Route, model.TypeReference, false}, role{writeoff.Quantity, model.TypeNumber, false},
		role{writeoff.InCases, model.TypeFlag, true}, role{writeoff.Reverses, model.TypeReference, true},
		role{writeoff.Twin, model.TypeReference, true}, role{writeoff.Note, model.TypeText, true})
	if err != nil {
		return err
	}
	for _, attribute := range stock.Attributes {
		switch toLine := attribute.To == stock.Name; attribute.Name {
		case writeoff.Machine, writeoff.Product, writeoff.Route:
			if toLine {
				return fmt.Errorf("%s must refer to an entity", attribute.Name)
			}
		case writeoff.Reverses, writeoff.Twin:
			if !toLine {
				return fmt.Errorf("%s must refer to %s", attribute.Name, stock.Name)
			}
		}
	}
	product := c.Entity(stock.Attributes.Named(writeoff.Product).To)
	err = checkRoles(product.Name, product.Attributes, role{writeoff.Cost, model.TypeMoney, false},
		role{writeoff.CostPer, model.TypeNumber, true}, role{writeoff.UnitsPerCase, model.TypeNumber, true})
	if per := product.Attributes.Index(writeoff.CostPer); err == nil && per >= 0 && !product.Survival.Together(per, product.Attributes.Index(writeoff.Cost)) {
		return errors.New("cost and cost_per must survive together, or one source's price could meet another's quantity")
	}
	return err
}
