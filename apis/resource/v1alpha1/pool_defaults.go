package v1alpha1

// What a CPU or memory setting means when a manifest leaves it out. These are vSphere's own defaults, and Terraform's.
// They are never written into spec.
const (
	DefaultReservation int64 = 0
	DefaultLimit       int64 = -1
	DefaultExpandable        = true
	DefaultShareLevel        = "normal"
)
