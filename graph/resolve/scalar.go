package resolve

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
)

// MarshalDate writes YYYY-MM-DD.
func MarshalDate(date model.Date) graphql.Marshaler { return graphql.MarshalString(date.String()) }

// UnmarshalDate reads YYYY-MM-DD.
func UnmarshalDate(value any) (model.Date, error) {
	date, err := model.ParseDate(fmt.Sprint(value))
	if err != nil {
		return 0, shape.Invalid("%w", err)
	}
	return date, nil
}

// MarshalNumber writes a number's canonical text, which is JSON, without passing it through a float.
func MarshalNumber(number json.Number) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = io.WriteString(w, string(number)) })
}

// UnmarshalNumber is MarshalNumber's other half, which gqlgen needs although filters read a Number as text.
func UnmarshalNumber(value any) (json.Number, error) {
	text, err := graphql.UnmarshalString(value)
	return json.Number(text), err
}
