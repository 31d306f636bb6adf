package verify

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/poolwright/poolwright/providers"
)

// questions are what neither VMware's reference nor a recording settles.
// One passes when it gets an answer, whichever that is, and its detail gives the answer.
var questions = []step{
	{"watch-delay", "watch", askWatchDelay},
	{"change-version", "create", askChangeVersion},
	{"destroy-children", "destroy", inNewPool("parent", askDestroyChildren)},
	{"high-shares", "resize", inNewPool("high shares", askHighShares)},
	{"custom-shares", "resize", inNewPool("custom shares", askCustomShares)},
	{"scaling-kept", "resize", inNewPool("scaling", askScalingKept)},
	{"name-case", "create", inNewPool("case", askNameCase)},
	{"name-length", "rename", inNewPool("length", askNameLength)},
	{"attribute-length", "mark", inNewPool("attribute", askAttributeLength)},
	{"rename-privilege", "create", askRenamePrivilege},
	{"depth", "create", askDepth},

	{"emptied-attribute", "", notAsked("Poolwright reads an emptied attribute as absent, whether or not the server keeps it")},
	{"occupied-destroy", "", notAsked("whether a missing privilege stops the destroy of an occupied pool: that takes a VM")},
	{"define-privilege", "", notAsked("where Global.ManageCustomFields must be granted: that takes a change of the account's roles")},
	{"hidden-objects", "", notAsked("how reads, lists and tags show what the account may not see: that takes a second account")},
	{"cross-cluster-move", "", notAsked("the fault for a move to another cluster: that could leave the scratch pool")},
	{"maximums", "", notAsked("the most pools, children, and objects in a read of tags: that takes thousands of pools")},
	{"reused-ids", "", notAsked("whether ids are used again after a restore: that takes a restore from backup")},
}

func notAsked(why string) func(*run) result {
	return func(*run) result { return skip("%s", why) }
}

// isRefusal tells the server's no, which is an answer, from a call that went wrong.
func isRefusal(err error) bool {
	fault := providers.FaultOf(err)
	return fault == providers.Invalid || fault == providers.NotSupported
}

func askWatchDelay(r *run) result {
	return pass("another login heard of each write at most %s after it returned", r.slowest.Round(time.Millisecond))
}

func askChangeVersion(r *run) result {
	pool, err := r.writer.Read(r.ctx, r.scratch)
	switch {
	case err != nil:
		return failure("read the scratch pool", err)
	case pool.Version == "":
		return pass("a pool has no changeVersion, so the later of two edits wins")
	}
	return pass("a pool has a changeVersion")
}

func askDestroyChildren(r *run, id providers.ID, _ string) result {
	child, err := r.create(id, "child", defaults())
	if err != nil {
		return failure("create a child", err)
	}
	err = r.destroy(id, child)
	if isRefusal(err) {
		return pass("the server refuses to destroy a pool that has a child")
	}
	if err != nil {
		return failure("destroy a pool with a child", err)
	}
	_, err = r.writer.Read(r.ctx, child)
	switch {
	case err == nil:
		return pass("a child outlives its destroyed parent")
	case providers.FaultOf(err) != providers.NotFound:
		return failure("read the child", err)
	}
	return pass("a child is destroyed with its parent")
}

func askHighShares(r *run, id providers.ID, name string) result {
	high := defaults()
	high.CPU.Level, high.Memory.Level = providers.SharesHigh, providers.SharesHigh
	pool, err := r.edit(id, name, high)
	if err != nil {
		return failure("set high shares", err)
	}
	return pass("the level high is %d shares of CPU and %d of memory", pool.Settings.CPU.Shares, pool.Settings.Memory.Shares)
}

// askCustomShares is harmless at any number: shares count only among siblings, and these hold no VM.
func askCustomShares(r *run, id providers.ID, name string) result {
	var answers []string
	for _, shares := range []int32{0, 1, 1_000_000, 4_000_000, math.MaxInt32} {
		custom := defaults()
		custom.CPU.Level, custom.CPU.Shares = providers.SharesCustom, shares
		switch pool, err := r.edit(id, name, custom); {
		case isRefusal(err):
			answers = append(answers, fmt.Sprintf("%d refused", shares))
		case err != nil:
			return failure("set custom shares", err)
		case pool.Settings.CPU.Shares != shares:
			answers = append(answers, fmt.Sprintf("%d becomes %d", shares, pool.Settings.CPU.Shares))
		default:
			answers = append(answers, fmt.Sprintf("%d kept", shares))
		}
	}
	return pass("custom CPU shares: %s", strings.Join(answers, ", "))
}

func askScalingKept(r *run, id providers.ID, name string) result {
	scaled := defaults()
	scaled.Scaling = providers.ScalingEnabled
	// vSphere 6 does not know the field, and may refuse it with any fault or ignore it.
	pool, err := r.edit(id, name, scaled)
	if err != nil || pool.Settings.Scaling != providers.ScalingEnabled {
		return skip("scalable shares need vSphere 7, a cluster, and no ancestor that scales").because(err)
	}
	pool, err = r.edit(id, name, defaults())
	switch {
	case err != nil:
		return failure("update a pool that scales", err)
	case pool.Settings.Scaling != providers.ScalingEnabled:
		return pass("an update that leaves out scaleDescendantsShares switches scaling off")
	}
	return pass("an update that leaves out scaleDescendantsShares keeps scaling on")
}

func askNameCase(r *run, _ providers.ID, name string) result {
	_, err := r.create(r.scratch, strings.ToUpper(name), defaults())
	switch {
	case providers.FaultOf(err) == providers.DuplicateName:
		return pass("siblings' names may not differ in letter case alone")
	case err != nil:
		return failure("create a sibling in capitals", err)
	}
	return pass("siblings' names may differ in letter case alone")
}

func askNameLength(r *run, id providers.ID, _ string) result {
	var answers []string
	for _, trial := range []struct{ what, name string }{
		{"79 characters", strings.Repeat("a", 79)},
		{"80", strings.Repeat("b", 80)},
		{"81", strings.Repeat("c", 81)},
		{"79 that escape to 99", strings.Repeat("/", 10) + strings.Repeat("d", 69)},
	} {
		switch pool, err := r.edit(id, trial.name, defaults()); {
		case isRefusal(err):
			answers = append(answers, trial.what+" refused")
		case err != nil:
			return failure("give a pool a long name", err)
		case pool.Name != trial.name:
			answers = append(answers, fmt.Sprintf("%s cut to %d", trial.what, utf8.RuneCountInString(pool.Name)))
		default:
			answers = append(answers, trial.what+" kept")
		}
	}
	return pass("names: %s", strings.Join(answers, ", "))
}

func askAttributeLength(r *run, id providers.ID, _ string) result {
	kept := longestMark
	for _, length := range []int{1 << 10, 1 << 12} {
		switch got, err := r.mark(id, r.markOfLength(length)); {
		case isRefusal(err):
			return pass("a value of %d characters is kept, and one of %d refused", kept, length)
		case err != nil:
			return failure("set a long value", err)
		case len(got) != length:
			return pass("a value of %d characters is cut to %d", length, len(got))
		}
		kept = length
	}
	return pass("a value of %d characters is kept; no longer one was tried", kept)
}

func askRenamePrivilege(r *run) result {
	const privilege = "Resource.RenamePool"
	rename := r.results["rename"]
	if rename.Privilege == privilege {
		return pass("a rename needs %s", privilege)
	}
	if rename.Status != passed {
		return skip("it needs the check rename to pass")
	}
	missing, err := r.writer.MissingPrivileges(r.ctx, r.scratch, []string{privilege})
	switch {
	case err != nil:
		return skip("the account's privileges cannot be read").because(err)
	case len(missing) == 0:
		return skip("whether a rename needs %s: that takes an account without it", privilege)
	}
	return pass("a rename does not need %s", privilege)
}

// askDepth goes one level past the 8 that are commonly quoted.
func askDepth(r *run) result {
	const deepest = 9
	inventory, depth := r.writer.Inventory(), 1
	for above := r.under; above.Parent != "" && depth <= deepest; above, _ = inventory.Pool(above.Parent) {
		depth++
	}
	for id := r.scratch; depth < deepest; depth++ {
		var err error
		id, err = r.create(id, "deeper", defaults())
		if isRefusal(err) {
			return pass("a pool may lie %d levels below the root, and no deeper", depth)
		}
		if err != nil {
			return failure("create a deeper pool", err)
		}
	}
	return pass("a pool may lie %d levels below the root; no deeper one was tried", deepest)
}
