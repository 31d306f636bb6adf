package sim

import "slices"

// Defects are ways in which no vCenter is known to behave. They are for testing what should detect them.
type Defects struct {
	// DropAttributes accepts a custom attribute's value, and does not store it.
	DropAttributes bool
	// SilentAbout is a top-level property, such as "config", whose changes no watch announces.
	SilentAbout string
}

// SetDefects replaces the defects in force.
func (v *VCenter) SetDefects(d Defects) { v.locked(func() { v.defects = d }) }

func (d Defects) announced(properties []string) []string {
	if d.SilentAbout == "" {
		return properties
	}
	return slices.DeleteFunc(slices.Clone(properties), func(property string) bool { return property == d.SilentAbout })
}
