package feed

type Replaces struct{}

func (f *Feed) compileReplaces() error { return nil }
