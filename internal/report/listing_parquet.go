package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

const (
	// groupRows bounds what is held in memory.
	groupRows = 100_000
	// decimalDigits holds every number that a source can send.
	decimalDigits = 18
)

// An orderedGroup keeps its columns in the listing's order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	columns model.Attributes
}

func (g orderedGroup) Fields() []parquet.Field {
	return slices.SortedFunc(slices.Values(g.Group.Fields()), func(a, b parquet.Field) int {
		return g.columns.Index(a.Name()) - g.columns.Index(b.Name())
	})
}

func parquetNode(column *model.Attribute) parquet.Node {
	switch column.Type {
	case model.TypeList:
		return parquet.List(parquet.String())
	case model.TypeNumber, model.TypeMoney:
		return parquet.Optional(parquet.Decimal(int(column.Places()), decimalDigits, parquet.Int64Type))
	case model.TypeDate:
		return parquet.Optional(parquet.Date())
	case model.TypeFlag:
		return parquet.Optional(parquet.Leaf(parquet.BooleanType))
	}
	return parquet.Optional(parquet.String())
}

func (l Listing) writeParquet(w io.Writer) error {
	group := orderedGroup{parquet.Group{}, l.Columns}
	for _, column := range l.Columns {
		group.Group[column.Name] = parquetNode(column)
	}
	out := parquet.NewWriter(w, parquet.NewSchema(l.Name, group), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	// The writer's cost is mostly by the call.
	rows, n := make([]parquet.Row, 512), 0
	for values, err := range l.Rows {
		if err != nil {
			return err
		}
		rows[n] = rows[n][:0]
		for i, column := range l.Columns {
			if rows[n], err = appendParquet(rows[n], i, column, values[i]); err != nil {
				return fmt.Errorf("%s of %s: %w", column.Name, values[0], err)
			}
		}
		if n = (n + 1) % len(rows); n == 0 {
			if _, err := out.WriteRows(rows); err != nil {
				return err
			}
		}
	}
	if _, err := out.WriteRows(rows[:n]); err != nil {
		return err
	}
	return out.Close()
}

func appendParquet(row parquet.Row, position int, column *model.Attribute, text string) (parquet.Row, error) {
	if text == "" {
		return append(row, parquet.NullValue().Level(0, 0, position)), nil
	}
	if column.Type != model.TypeList {
		value, err := parquetValue(column, text)
		return append(row, value.Level(0, 1, position)), err
	}
	repetition := 0
	for member := range members(text) {
		row, repetition = append(row, parquet.ByteArrayValue([]byte(member)).Level(repetition, 1, position)), 1
	}
	return row, nil
}

func parquetValue(column *model.Attribute, text string) (parquet.Value, error) {
	switch column.Type {
	case model.TypeNumber, model.TypeMoney:
		n, err := notation.ReadNumber(text, '.', column.Places())
		if err != nil {
			return parquet.Value{}, err
		}
		units, err := n.At(column.Places())
		return parquet.Int64Value(units), err
	case model.TypeDate:
		day, err := model.ParseDate(text)
		return parquet.Int32Value(int32(day.In(time.UTC).Unix() / secondsPerDay)), err
	case model.TypeFlag:
		return parquet.BooleanValue(text == "true"), nil
	}
	return parquet.ByteArrayValue([]byte(text)), nil
}
