// Package target turns golden records into the files of a system that they go back to, and delivers them.
package target

import (
	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Spec describes how one entity's golden records go back to one system.
type Spec struct {
	// What it is for, for people.
	Description string `yaml:"description,omitempty"`
	// A feed of that system, to run backwards. It gives the source, entity, format, fields, file name and control file unless they are set here.
	Feed string `yaml:"feed,omitempty"`
	// The system, whose keys the records and their references get.
	Source string `yaml:"source,omitempty"`
	// The entity whose records are sent.
	Entity string `yaml:"entity,omitempty"`
	// The claims of the subject whose view the system gets, as in {role: [erp]}.
	Subject access.Claims `yaml:"subject"`
	// Lets the target send values that some who read the system's records may not read from their first source. They can then come to see them as the system's.
	Discloses bool `yaml:"discloses,omitempty"`
	// One of idoc, copybook, fixed_width and delimited.
	Format *formats.Spec `yaml:"format,omitempty"`
	// The fields to write. With a feed, only those that it cannot give or that should differ.
	Fields []Field `yaml:"fields,omitempty"`
	// Attributes that the feed maps and that are not sent.
	Omit []string `yaml:"omit,omitempty"`
	// Fields of a flat layout that may be written as blanks or zeros. Any other field without a value is an error.
	Blank []string `yaml:"blank,omitempty"`
	// changes or full. It is full for a feed of snapshots, and otherwise changes.
	Send string `yaml:"send,omitempty"`
	// What becomes of a record that the system has no key for: skip (the default), list it as a problem, or id, which keys every record and reference by its golden ID.
	WithoutKey string `yaml:"without_key,omitempty"`
	// Sources that lead: a record that they had and have all retired is retired in the system too.
	RetireWith []string `yaml:"retire_with,omitempty"`
	// Each file's name, with {date}, {time} and {number}, which counts the target's files. A name is never used twice.
	File string `yaml:"file,omitempty"`
	// A control file, which is delivered after each data file.
	Control *feed.Control `yaml:"control,omitempty"`
	// The most records in a file. Left out, there is no limit, but a post holds 100 IDocs.
	Split int `yaml:"split,omitempty"`
	// crlf (the default), lf, or none for fixed-width records that follow each other directly.
	LineEnd string `yaml:"line_end,omitempty"`
	// IDocs: fields of the control record. It needs IDOCTYP, MESTYP, SNDPOR, SNDPRN and RCVPRN.
	IDocControl map[string]string `yaml:"idoc_control,omitempty"`
	// Where files are put.
	To *places.Spec `yaml:"to,omitempty"`
	// IDocs: SAP's inbound port, in place of to.
	Post *endpoint.Spec `yaml:"post,omitempty"`
	// When a serving hub runs it, as in "30 5 * * *".
	Schedule schedule.Cron `yaml:"schedule,omitempty"`
}

// A Field makes one field of a row. Its steps run in the order in which they are listed here.
type Field struct {
	// The field's name in the layout, or its column.
	Name string `yaml:"name"`
	// An attribute, or one of record.key, record.id, record.valid_from, record.valid_to and record.today.
	From string `yaml:"from,omitempty"`
	// A constant, in place of from.
	Value string `yaml:"value,omitempty"`
	// The text that the field has in the row of a retired record.
	Retired string `yaml:"retired,omitempty"`
	// References: the source whose key is written, if not the target's.
	Source string `yaml:"source,omitempty"`
	// The value to use where there is none.
	Default string `yaml:"default,omitempty"`
	// What stands between a list's members or, with member, between a text's parts.
	Separator string `yaml:"separator,omitempty"`
	// Takes one member of a list, of coordinates or of a text, counted from 1. A value with more than the fields take is an error.
	Member int `yaml:"member,omitempty"`
	// The system's code for each value. A value that has none is an error.
	Codes map[string]string `yaml:"codes,omitempty"`
	// Numbers: a factor.
	Times string `yaml:"times,omitempty"`
	// Numbers: a divisor. The quotient must be exact.
	Per string `yaml:"per,omitempty"`
	// Dates: a pattern of YYYY, MM and DD. It is YYYYMMDD unless set.
	Date string `yaml:"date,omitempty"`
	// The full number of digits of a key or a whole number, which gets leading zeros.
	Pad int `yaml:"pad,omitempty"`
	// Takes the characters from one position to another, counted from 1. The value must end where the last such field does.
	Characters []int `yaml:"characters,omitempty,flow"`
	// An ending to add.
	Suffix string `yaml:"suffix,omitempty"`
}

// The values of settings that the code tells apart.
const (
	sendFull, sendChanges = "full", "changes"

	skipKeyless, listKeyless, keyByID = "skip", "list", "id"

	fromKey, fromID, fromToday = "record.key", "record.id", "record.today"
	fromValidFrom, fromValidTo = "record.valid_from", "record.valid_to"
)
