package framework

import "github.com/poolwright/poolwright/internal/compute"

// Budget is the room for reservations of one resource in one resource pool: what vCenter
// reported, less what has been promised since. Expandable pools share their ancestors'
// room, so a promise to one shrinks the others.
type Budget struct {
	// Reserved and Unreserved are the reading. Unreserved includes what can be borrowed.
	Reserved, Unreserved int64
	// Parent is the budget of an expandable pool's parent, and nil for any other pool.
	Parent *Budget
	// Own is the part of the pool's own reservation that was unused, and is spent before it borrows.
	Own int64

	promised int64
}

// Capacity is the most that could ever be reserved, as of the reading.
func (b *Budget) Capacity() int64 { return b.Reserved + b.Unreserved }

// Free is what a new pool could reserve. It is negative while more is promised than there is.
func (b *Budget) Free() int64 {
	free := b.Unreserved - b.promised
	if b.Parent == nil {
		return free
	}
	return min(free, max(0, b.Own-b.promised)+b.Parent.Free())
}

// Promise sets an amount aside. A negative one takes back an earlier promise.
func (b *Budget) Promise(amount int64) {
	borrowed := max(0, b.promised-b.Own)
	b.promised += amount
	if b.Parent != nil {
		b.Parent.Promise(max(0, b.promised-b.Own) - borrowed)
	}
}

// Budgets is a resource pool's budget of each resource.
type Budgets struct{ CPU, Memory *Budget }

// Capacity is that of each budget.
func (r Budgets) Capacity() compute.Amount {
	return compute.Amount{CPU: r.CPU.Capacity(), Memory: r.Memory.Capacity()}
}

// Free is that of each budget.
func (r Budgets) Free() compute.Amount {
	return compute.Amount{CPU: r.CPU.Free(), Memory: r.Memory.Free()}
}

// Promise sets an amount aside in each budget.
func (r Budgets) Promise(a compute.Amount) {
	r.CPU.Promise(a.CPU)
	r.Memory.Promise(a.Memory)
}
