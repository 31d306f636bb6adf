package capacity

import (
	"fmt"
	"math"
	"strconv"

	"github.com/poolwright/poolwright/providers"
)

// Resource is CPU, counted in MHz, or memory, counted in MB. The arithmetic is the same for both.
type Resource int

// The resources.
const (
	CPU Resource = iota
	Memory
)

// Resources lists both.
var Resources = [2]Resource{CPU, Memory}

// pick gives the one of two values that belongs to the resource.
func pick[T any](r Resource, cpu, memory T) T {
	if r == CPU {
		return cpu
	}
	return memory
}

func (r Resource) String() string { return pick(r, "CPU", "memory") }

// Allocation gives the resource's part of a pool's settings.
func (r Resource) Allocation(s providers.Settings) providers.Allocation {
	return pick(r, s.CPU, s.Memory)
}

// Line gives a line of a Pool's spec.resource, such as "cpuLimit: 4000" for the setting "Limit".
func (r Resource) Line(setting string, value int64) string {
	return fmt.Sprintf("%s: %d", r.Field(setting), value)
}

// Field gives the name of a setting in a Pool's spec.resource.
func (r Resource) Field(setting string) string { return pick(r, "cpu", "memory") + setting }

// Unit is the unit in which people count the resource, and PerUnit how many MHz or MB that is.
func (r Resource) Unit() string { return pick(r, "GHz", "GB") }

// PerUnit is the MHz in a GHz, or the MB in a GB.
func (r Resource) PerUnit() float64 { return pick(r, 1000.0, 1024.0) }

// Format writes MHz or MB for people, such as "800 MHz", "2.4 GHz" or "128 GB".
func (r Resource) Format(amount int64) string {
	if float64(amount) < r.PerUnit() {
		return fmt.Sprintf("%d %s", amount, pick(r, "MHz", "MB"))
	}
	return Figure(float64(amount)/r.PerUnit()) + " " + r.Unit()
}

// Figure writes a number with one decimal below 100, unless that is 0, and with none from there on.
func Figure(n float64) string {
	if n < 100 {
		return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', 0, 64)
}

// RoundUp gives the next amount that a person would write in a manifest: a multiple of 100 MHz or 256 MB.
func (r Resource) RoundUp(amount float64) int64 {
	step := pick(r, 100.0, 256.0)
	return int64(math.Ceil(amount/step) * step)
}

// normalPoolShares is what a pool has at the level normal. Low is half of it, and high twice.
func (r Resource) normalPoolShares() int64 { return pick[int64](r, 4000, 163840) }

// Shares gives a pool's number of shares, also where only its level is known.
func (r Resource) Shares(s providers.Settings) int64 {
	switch a := r.Allocation(s); a.Level {
	case providers.SharesCustom:
		return int64(a.Shares)
	case providers.SharesLow:
		return r.normalPoolShares() / 2
	case providers.SharesHigh:
		return r.normalPoolShares() * 2
	default:
		return r.normalPoolShares()
	}
}
