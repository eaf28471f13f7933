package feed

import "github.com/nayose-mdm/nayose/domain/model"

type Gates struct{}

func (f *Feed) compileGates() error { return model.At(f.compileExpect(), "expect") }
