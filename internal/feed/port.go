package feed

type Port struct{}

func (f *Feed) checkPort() error { return nil }
