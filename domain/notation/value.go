package notation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// ReadValue returns the canonical text of an attribute's value. Numbers have a decimal point, and a reference is
// written as source:key.
func ReadValue(attribute *model.Attribute, text string) (string, error) {
	if strings.IndexByte(text, 0) >= 0 {
		return "", fmt.Errorf("%q holds a zero byte", text)
	}
	switch attribute.Type {
	case model.TypeNumber, model.TypeMoney:
		n, err := ReadNumber(text, '.', attribute.Places())
		if err == nil {
			_, err = n.At(attribute.Places())
		}
		return n.String(), err
	case model.TypeDate:
		date, err := ReadDate(text, "", time.UTC)
		return date.String(), err
	case model.TypeFlag:
		flag, err := ReadFlag(text)
		return strconv.FormatBool(flag), err
	case model.TypeCoordinates:
		latitude, longitude, found := strings.Cut(text, model.ListSeparator)
		if !found {
			latitude, longitude, _ = strings.Cut(text, ",")
		}
		return ReadCoordinates(strings.TrimSpace(latitude), strings.TrimSpace(longitude))
	case model.TypeReference:
		if reference := model.ParseReference(text); reference.Key == "" {
			return "", fmt.Errorf("%q is not a reference written as source:key", text)
		}
	case model.TypeList:
		members := strings.Split(text, model.ListSeparator)
		for i := range members {
			members[i] = strings.TrimSpace(members[i])
			if err := CheckText(members[i]); err != nil {
				return "", err
			}
		}
		slices.Sort(members)
		members = slices.DeleteFunc(slices.Compact(members), func(member string) bool { return member == "" })
		return strings.Join(members, model.ListSeparator), nil
	case model.TypeText:
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	return text, CheckText(text)
}
