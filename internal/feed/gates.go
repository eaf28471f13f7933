package feed

type Gates struct{}

type Expect struct{}

func (f *Feed) compileGates() error { return nil }
