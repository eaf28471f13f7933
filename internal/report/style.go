package report

import (
	"strings"

	"github.com/xuri/excelize/v2"
)

// A look is the part that a cell plays on its sheet.
type look uint8

const (
	body look = iota
	// figureText is text among numbers, so it is set right as they are.
	figureText
	title
	caption
	section
	heading
	// figureHeading stands over numbers, so it is set right as they are.
	figureHeading
	total
	// warning is for what a reader must not miss, and alone has a warm colour.
	warning
	totalWarning
	looks
)

const (
	ink     = "1F2933"
	navy    = "1F3A5F"
	grey    = "616E7C"
	rule    = "D5DAE0"
	mist    = "EAF0F6"
	white   = "FFFFFF"
	amber   = "FFF3D6"
	umber   = "8A4B00"
	thinPen = 1
)

var seriesColours = []string{navy, "5B8DB8", "A9C4DB", "3F7F74", "8FBFB0", "7A6A9B", "B9ADD1", grey, "B5BDC6", "A67C52", "D6BC9A", "8C5560"}

// styles holds the workbook's style for each look and format.
type styles [looks][formats]int

func (l Language) font() string { return l.say("Arial", "Yu Gothic") }

// signed gives a number's pattern its negative form, which in Japanese accounts is a triangle.
func (l Language) signed(pattern string) string {
	return pattern + margin + l.say(";-", `;"△"`) + pattern + margin
}

// margin ends a number's pattern with blank room, which sets it under a heading that clears its filter button.
const margin = "_0_0_-"

func solid(colour string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{colour}}
}

func newStyles(file *excelize.File, language Language, decimals int) (*styles, error) {
	patterns := [formats]string{
		asText:    "@",
		asProse:   "@",
		asSerial:  "0" + margin,
		asCount:   language.signed("#,##0"),
		asMeasure: language.signed("#,##0.0#####"),
		asPrice:   language.signed("#,##0.00####"),
		asAmount:  language.signed(strings.TrimSuffix("#,##0."+strings.Repeat("0", decimals), ".")),
		asDate:    language.say(`yyyy\-mm\-dd`, `yyyy/mm/dd`) + margin,
		asFlag:    "General",
		asTime:    language.say(`yyyy\-mm\-dd\ hh:mm:ss`, `yyyy/mm/dd\ hh:mm:ss`) + margin,
	}
	var ids styles
	for l := range looks {
		for f := range formats {
			style := l.style(f)
			style.Font.Family, style.CustomNumFmt = language.font(), &patterns[f]
			var err error
			if ids[l][f], err = file.NewStyle(style); err != nil {
				return nil, err
			}
		}
	}
	return &ids, nil
}

func (l look) style(f format) *excelize.Style {
	s := &excelize.Style{
		Font:      &excelize.Font{Size: 10, Color: ink},
		Alignment: &excelize.Alignment{Horizontal: "right", Vertical: "center", WrapText: f == asProse},
	}
	if l == figureText || l == figureHeading {
		s.Alignment.Indent = 2
	} else if f.isText() {
		s.Alignment.Horizontal, s.Alignment.Indent = "left", 1
	}
	switch l {
	case title:
		s.Font.Size, s.Font.Bold, s.Font.Color, s.Alignment.Indent = 16, true, navy, 0
	case caption:
		s.Font.Size, s.Font.Color, s.Alignment.Indent = 9, grey, 0
	case section:
		s.Font.Size, s.Font.Bold, s.Font.Color, s.Alignment.Indent = 11, true, navy, 0
	case heading, figureHeading:
		s.Font.Bold, s.Font.Color, s.Fill, s.Alignment.WrapText = true, white, solid(navy), true
	case body, figureText, warning:
		s.Border = []excelize.Border{{Type: "bottom", Color: rule, Style: thinPen}}
	case total, totalWarning:
		s.Font.Bold, s.Fill = true, solid(mist)
		s.Border = []excelize.Border{{Type: "top", Color: navy, Style: thinPen}, {Type: "bottom", Color: navy, Style: thinPen}}
	}
	if l == warning || l == totalWarning {
		s.Font.Bold, s.Font.Color, s.Fill = true, umber, solid(amber)
	}
	return s
}
