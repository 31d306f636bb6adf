package lookup

// KnowsInstance says that the operator's name for its marks was found. Without it no pool can be seen to be Abandoned.
func (o *Owners) KnowsInstance() bool { return o.instance != "" }
