// Package compute has the one type for a quantity of CPU and memory, and its arithmetic.
package compute

import (
	"fmt"

	"github.com/poolwright/poolwright/providers"
)

// Amount is CPU in MHz, and memory in MB. Each method treats the two separately.
type Amount struct {
	CPU    int64 `json:"cpuMHz"`
	Memory int64 `json:"memoryMB"`
}

// Reservation is what a pool with these settings reserves in its parent.
func Reservation(s providers.Settings) Amount { return Amount{s.CPU.Reservation, s.Memory.Reservation} }

// Reserved is what a pool's VMs and children have reserved in it.
func Reserved(u providers.Usage) Amount { return Amount{u.CPU.Reserved, u.Memory.Reserved} }

// Unreserved is what a new child of a pool could reserve.
func Unreserved(u providers.Usage) Amount { return Amount{u.CPU.Unreserved, u.Memory.Unreserved} }

func (a Amount) String() string { return fmt.Sprintf("%d MHz and %d MB", a.CPU, a.Memory) }

// Plus gives the sum.
func (a Amount) Plus(b Amount) Amount { return Amount{a.CPU + b.CPU, a.Memory + b.Memory} }

// Minus gives the difference, which may be negative.
func (a Amount) Minus(b Amount) Amount { return Amount{a.CPU - b.CPU, a.Memory - b.Memory} }

// AtLeast raises each resource to that of b.
func (a Amount) AtLeast(b Amount) Amount { return Amount{max(a.CPU, b.CPU), max(a.Memory, b.Memory)} }

// AtMost lowers each resource to that of b.
func (a Amount) AtMost(b Amount) Amount { return Amount{min(a.CPU, b.CPU), min(a.Memory, b.Memory)} }

// Over is by how much a exceeds b, and zero where it does not.
func (a Amount) Over(b Amount) Amount { return a.Minus(b).AtLeast(Amount{}) }

// FitsIn says that neither resource exceeds that of room.
func (a Amount) FitsIn(room Amount) bool { return a.CPU <= room.CPU && a.Memory <= room.Memory }

// IsZero says that there is none of either.
func (a Amount) IsZero() bool { return a == Amount{} }
