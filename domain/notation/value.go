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
		if err := checkReference(text); err != nil {
			return "", err
		}
	case model.TypeList:
		return readList(text, attribute.To != "")
	case model.TypeText:
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	return text, CheckText(text)
}

func checkReference(text string) error {
	if model.ParseReference(text).Key == "" {
		return fmt.Errorf("%q is not a reference written as source:key", text)
	}
	return nil
}

// readList sorts a list's members and keeps one of each. References that differ in leading zeros are one.
func readList(text string, ofReferences bool) (string, error) {
	var members []string
	for member := range strings.SplitSeq(text, model.ListSeparator) {
		if member = strings.TrimSpace(member); member == "" {
			continue
		}
		err := CheckText(member)
		if err == nil && ofReferences {
			err = checkReference(member)
		}
		if err != nil {
			return "", err
		}
		members = append(members, member)
	}
	slices.Sort(members)
	if !ofReferences {
		return strings.Join(slices.Compact(members), model.ListSeparator), nil
	}
	seen := make(map[model.Reference]bool, len(members))
	return strings.Join(slices.DeleteFunc(members, func(member string) bool {
		reference := model.ParseReference(member).Canonical()
		repeated := seen[reference]
		seen[reference] = true
		return repeated
	}), model.ListSeparator), nil
}
