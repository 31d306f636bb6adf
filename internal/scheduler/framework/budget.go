package framework

import "fmt"

// Budget is the room for reservations of one resource in one resource pool: what vCenter
// reported, less what has been promised since. Expandable pools share their ancestors'
// room, so a promise to one shrinks the others.
type Budget struct {
	// Reserved and Unreserved are the reading. Unreserved includes what can be borrowed.
	Reserved, Unreserved int64
	// Lender is the budget of an expandable pool's parent, and nil for any other pool.
	Lender *Budget
	// Own is the part of the pool's own reservation that was unused, and is spent before it borrows.
	Own int64

	promised int64
}

// Capacity is the most that could ever be reserved, as of the reading.
func (b *Budget) Capacity() int64 { return b.Reserved + b.Unreserved }

// Free is what a new pool could reserve. It is negative while more is promised than there is.
func (b *Budget) Free() int64 {
	free := b.Unreserved - b.promised
	if b.Lender == nil {
		return free
	}
	return min(free, max(0, b.Own-b.promised)+b.Lender.Free())
}

// Promise sets an amount aside. A negative one takes back an earlier promise.
func (b *Budget) Promise(amount int64) {
	borrowed := max(0, b.promised-b.Own)
	b.promised += amount
	if b.Lender != nil {
		b.Lender.Promise(max(0, b.promised-b.Own) - borrowed)
	}
}

// Amount is CPU in MHz, and memory in MB.
type Amount struct {
	CPU    int64 `json:"cpuMHz"`
	Memory int64 `json:"memoryMB"`
}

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

// IsZero says that there is none of either.
func (a Amount) IsZero() bool { return a == Amount{} }

// Room is a resource pool's two budgets.
type Room struct{ CPU, Memory *Budget }

// Capacity is that of each budget.
func (r Room) Capacity() Amount { return Amount{r.CPU.Capacity(), r.Memory.Capacity()} }

// Free is that of each budget.
func (r Room) Free() Amount { return Amount{r.CPU.Free(), r.Memory.Free()} }

// Promise sets an amount aside in each budget.
func (r Room) Promise(a Amount) {
	r.CPU.Promise(a.CPU)
	r.Memory.Promise(a.Memory)
}
