package capacity

// Edit is lines to set in a Pool's manifest.
type Edit struct {
	// Pool is namespace/name.
	Pool string `json:"pool"`
	// Under is the field that holds the lines, such as spec.resource.
	Under string   `json:"under"`
	Lines []string `json:"lines"`
}

// Edit gives these lines of spec.resource for the pool's manifest. It is nil without lines, or a manifest that decides them.
func (p *Pool) Edit(lines ...string) *Edit {
	if p.Manifest == nil || !p.Manifest.Decides || len(lines) == 0 {
		return nil
	}
	return &Edit{Pool: p.Manifest.String(), Under: "spec.resource", Lines: lines}
}
