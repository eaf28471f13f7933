package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// maxTranslateBytes has room for hub.MaxTranslate keys of 80 characters.
const maxTranslateBytes = 8 << 20

func routeTranslation(rest huma.API) {
	op := operation("POST /translate/{entity}", "translateKeys", "Translate keys from one source's numbering to another's")
	op.MaxBodyBytes = maxTranslateBytes
	read(rest, op, translateKeys)
}

type keysToTranslate struct {
	From string   `json:"from" example:"host" doc:"The source whose keys these are."`
	To   string   `json:"to" example:"sap" doc:"The source whose keys are wanted."`
	Keys []string `json:"keys" doc:"Up to 100,000, with or without their leading zeros."`
}

type translation struct {
	Key string   `json:"key" doc:"As it was sent."`
	ID  string   `json:"id,omitempty" doc:"The golden ID. Absent if the key is unknown or hidden."`
	To  []string `json:"to,omitempty" doc:"The record's keys in the other source. Absent if it has none."`
}

type translations struct {
	KnownAt model.Revision `json:"knownAt" doc:"The revision that was read."`
	Items   []translation  `json:"items" doc:"One for each key, in the order sent."`
}

func translateKeys(v *hub.View, in *struct {
	Entity string `path:"entity" example:"machine"`
	Dated
	Known
	Body keysToTranslate
}) (*translations, error) {
	at, err := in.vantage(v, in.ValidOn.Date)
	if err != nil {
		return nil, err
	}
	found, err := at.View.Translate(in.Entity, in.Body.From, in.Body.To, at.Day, in.Body.Keys)
	items := make([]translation, len(found))
	for i, t := range found {
		items[i] = translation{in.Body.Keys[i], t.ID, shape.Each(t.Keys, func(entry model.CrosswalkEntry) string { return entry.Key })}
	}
	return &translations{at.View.Revision(), items}, err
}
