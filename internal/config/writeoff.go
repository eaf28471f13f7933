package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A WriteOffSpec sets up the write-off report.
type WriteOffSpec struct {
	// The ISO 4217 code of all amounts.
	Currency string `yaml:"currency"`
	// The decimal places to which each line's amount is rounded.
	Decimals int32 `yaml:"decimals,omitempty"`
	// The movement type of stock. It needs the references machine, product and route and the number quantity, and may have the flag in_cases, the references reverses and twin, the text note and the money posted_amount, which is what the ERP booked. Its products need cost, and may have cost_per and units_per_case.
	Stock string `yaml:"stock"`
	// The movement type of scrapped machines. It needs the reference machine and the money cost, depreciation and proceeds.
	Scrap string `yaml:"scrap,omitempty"`
	// The month in which the fiscal year starts, from 1 to 12. Left out, it is January.
	FirstMonth int `yaml:"first_month,omitempty"`
	// The entity whose records give a product's cost at one branch's plant, which outranks the product's own. It needs the reference product, the text branch and the money cost, and may have cost_per.
	PlantCosts string `yaml:"plant_costs,omitempty"`
	// The accounts and cost centres of the journal that each close makes for the ERP.
	Journal *writeoff.Chart `yaml:"journal,omitempty"`
	// The movement type of the ERP's ledger balances, each a month's net debit on an account. It needs the texts bottler and account and the money amount, and may have the text cost_centre.
	Balances string `yaml:"balances,omitempty"`
}

// YearStart returns the month in which the fiscal year starts.
func (s *WriteOffSpec) YearStart() time.Month { return time.Month(max(s.FirstMonth, 1)) }

// WriteOffEntity returns the entity that is a stock line's machine, product or route.
func (c *Config) WriteOffEntity(role string) *Entity {
	return c.Entity(c.Movements[c.Spec.WriteOff.Stock].Attributes.Named(role).To)
}

// WriteOffFeeds returns the names of the feeds that bear on the report's figures.
func (c *Config) WriteOffFeeds() []string {
	spec := c.Spec.WriteOff
	kinds := []string{spec.Stock, spec.Scrap, spec.PlantCosts}
	for _, role := range []string{writeoff.Machine, writeoff.Product, writeoff.Route} {
		kinds = append(kinds, c.WriteOffEntity(role).Name)
	}
	return slices.DeleteFunc(c.FeedNames(), func(name string) bool {
		return !slices.Contains(kinds, c.Feeds[name].Entity+c.Feeds[name].Movement)
	})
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
	if spec.FirstMonth < 0 || spec.FirstMonth > 12 {
		return model.At(fmt.Errorf("there is no month %d; give one from 1 to 12", spec.FirstMonth), "first_month")
	}
	if err := c.checkWriteOffLines(spec); err != nil {
		return err
	}
	return cmp.Or(model.At(c.checkPlantCosts(spec), "plant_costs"), model.At(c.checkJournal(spec), "journal"), model.At(c.checkBalances(spec), "balances"))
}

func (c *Config) checkWriteOffLines(spec *WriteOffSpec) error {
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
		role{writeoff.Twin, model.TypeReference, true}, role{writeoff.Note, model.TypeText, true}, role{writeoff.Posted, model.TypeMoney, true})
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
	return checkCosts(c.Entity(stock.Attributes.Named(writeoff.Product).To))
}

func checkCosts(product *Entity) error {
	err := checkRoles(product.Name, product.Attributes, role{writeoff.Cost, model.TypeMoney, false},
		role{writeoff.CostPer, model.TypeNumber, true}, role{writeoff.UnitsPerCase, model.TypeNumber, true})
	if per := product.Attributes.Index(writeoff.CostPer); err == nil && per >= 0 && !product.Survival.Together(per, product.Attributes.Index(writeoff.Cost)) {
		return errors.New("cost and cost_per must survive together, or one source's price could meet another's quantity")
	}
	return err
}

func (c *Config) checkPlantCosts(spec *WriteOffSpec) error {
	if spec.PlantCosts == "" {
		return nil
	}
	costs := c.Entity(spec.PlantCosts)
	if costs == nil {
		return model.Unknown("entity", spec.PlantCosts, c.EntityNames())
	}
	if err := checkRoles(costs.Name, costs.Attributes, role{writeoff.Product, model.TypeReference, false}, role{writeoff.Branch, model.TypeText, false}); err != nil {
		return err
	}
	if wanted := c.WriteOffEntity(writeoff.Product).Name; costs.Attributes.Named(writeoff.Product).To != wanted {
		return fmt.Errorf("the product of %s must refer to %s", costs.Name, wanted)
	}
	return checkCosts(costs)
}

func (c *Config) checkJournal(spec *WriteOffSpec) error {
	chart := spec.Journal
	if chart == nil {
		return nil
	}
	if err := model.AllKnown("source", chart.PostedBy, c.Sources); err != nil {
		return model.At(err, "posted_by")
	}
	var reasons []string
	for _, name := range []string{spec.Stock, spec.Scrap} {
		if name == "" {
			continue
		}
		for _, kind := range c.Movements[name].Kinds {
			if kind.Effect == "" || kind.Of != "" {
				continue
			}
			reasons = append(reasons, kind.Name)
			if accounts := chart.Accounts[kind.Name]; accounts.Debit == "" || accounts.Credit == "" || accounts.Debit == accounts.Credit {
				return model.At(fmt.Errorf("the reason %s needs a debit account, and another to credit", kind.Name), "accounts")
			}
		}
	}
	if err := model.AllKnown("reason", slices.Sorted(maps.Keys(chart.Accounts)), reasons); err != nil {
		return model.At(err, "accounts")
	}
	bottlers := map[string]string{}
	for _, bottler := range slices.Sorted(maps.Keys(chart.Companies)) {
		company := chart.Companies[bottler]
		if other, taken := bottlers[company]; taken {
			return model.At(fmt.Errorf("%s and %s both have the code %s, so their journals would have one reference", other, bottler, company), "companies")
		}
		bottlers[company] = bottler
	}
	return nil
}

func (c *Config) checkBalances(spec *WriteOffSpec) error {
	if spec.Balances == "" {
		return nil
	}
	if spec.Journal == nil {
		return errors.New("balances are compared by account, so the report needs a journal too")
	}
	balances, err := c.writeOffMovement(spec.Balances, []string{writeoff.Bottler, writeoff.Account, writeoff.Amount})
	if err != nil {
		return err
	}
	return checkRoles(balances.Name, balances.Attributes, role{writeoff.Bottler, model.TypeText, false}, role{writeoff.Account, model.TypeText, false},
		role{writeoff.CostCentre, model.TypeText, true}, role{writeoff.Amount, model.TypeMoney, false})
}
