package v1alpha1

import "fmt"

// unit is that of CPU or of memory, with the two units that people take it for: a larger one and a smaller one.
type unit struct {
	name, larger, smaller string
	// An amount under low was probably meant in the larger unit, and one of high or more in the smaller.
	low, high int64
	// perUnit is how many of the smaller unit make one of ours, and example shows how to convert the larger.
	perUnit int64
	example string
}

var (
	megahertz = unit{"MHz", "cores", "Hz", 100, 100_000_000, 1_000_000, "4 GHz is 4000"}
	megabytes = unit{"MB", "GB", "bytes", 128, 128 << 20, 1 << 20, "16 GB is 16384"}
)

// warnings names the unit of a reservation or a limit that looks as if another was meant. path ends in cpu or memory.
func (u unit) warnings(path string, reservation, limit int64) []string {
	var warnings []string
	if reservation > 0 && reservation < u.low {
		warnings = append(warnings, fmt.Sprintf("%sReservation is in %s, not %s: this reserves %d %[2]s; %[5]s",
			path, u.name, u.larger, reservation, u.example))
	}
	if limit >= 0 && limit < u.low {
		warnings = append(warnings,
			fmt.Sprintf("%sLimit is in %s, not %s: the pool's VMs will share %d %[2]s", path, u.name, u.larger, limit))
	}
	tooHigh := func(setting string, amount int64) {
		if amount >= u.high {
			warnings = append(warnings, fmt.Sprintf("%s%s is in %s, not %s: for %d %[4]s, write %[6]d",
				path, setting, u.name, u.smaller, amount, amount/u.perUnit))
		}
	}
	tooHigh("Reservation", reservation)
	tooHigh("Limit", limit)
	return warnings
}
