package feed

import "github.com/nayose-mdm/nayose/domain/model"

// A Tally is what gates need to know of a file's rows.
type Tally struct{}

// record sees every record once, before any rule or correction.
func (t *Tally) record(*Feed, fields) {}

// movement sees every movement that is taken.
func (t *Tally) movement(*Feed, *model.Movement) {}

// merge adds the tally of a later part of the same file.
func (t *Tally) merge(*Tally) {}
