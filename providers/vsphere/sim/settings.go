package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/vmware/govmomi/vim25/types"
)

const (
	maxNameLength = 79
	// maxStoredLength is where a name is cut once it has been escaped. Whether vCenter does so is not known,
	// and this is the harder case for a client.
	maxStoredLength = 80
)

var nameSpecials = regexp.MustCompile(`(?i)%25|%2f|%5c|[%/\\]`)

// escapeName spells a name as vCenter returns it. A percent sign is escaped unless it starts an escape.
func escapeName(name string) string {
	return nameSpecials.ReplaceAllStringFunc(name, func(special string) string {
		if escape, ok := map[string]string{"%": "%25", "/": "%2f", `\`: "%5c"}[special]; ok {
			return escape
		}
		return strings.ToLower(special)
	})
}

// checkName returns the name as it will be stored. self is the pool that is to carry it, if that exists.
func checkName(parent, self *pool, name string) (string, types.BaseMethodFault) {
	name = escapeName(name)
	if name == "" || utf8.RuneCountInString(nameSpecials.ReplaceAllString(name, "_")) > maxNameLength {
		return "", &types.InvalidName{Name: name}
	}
	name = fmt.Sprintf("%.*s", maxStoredLength, name)
	if other := parent.named[name]; other != nil && other != self {
		return "", &types.DuplicateName{Name: name, Object: other.Self}
	}
	return name, nil
}

var sharesByLevel = map[types.SharesLevel][resources]int32{
	types.SharesLevelLow:    {2000, 81920},
	types.SharesLevelNormal: {4000, 163840},
	types.SharesLevelHigh:   {8000, 327680},
}

// mergeConfig lays the fields that spec sets over current, which is zero for a new pool, and checks the result.
func mergeConfig(parent *pool, current, spec types.ResourceConfigSpec) (types.ResourceConfigSpec, types.BaseMethodFault) {
	for r, name := range [resources]string{"spec.cpuAllocation", "spec.memoryAllocation"} {
		if property := mergeAllocation(allocation(&current, r), allocation(&spec, r), r); property != "" {
			return current, &types.InvalidArgument{InvalidProperty: name + "." + property}
		}
	}
	switch scale := types.ResourceConfigSpecScaleSharesBehavior(spec.ScaleDescendantsShares); {
	case scale == "":
		return current, nil
	case parent.Owner.Type != "ClusterComputeResource":
		return current, &types.NotSupported{}
	case scale == scaleShares && parent.scales(), scale != scaleShares && scale != types.ResourceConfigSpecScaleSharesBehaviorDisabled:
		return current, &types.InvalidArgument{InvalidProperty: "spec.scaleDescendantsShares"}
	}
	current.ScaleDescendantsShares = spec.ScaleDescendantsShares
	return current, nil
}

const scaleShares = types.ResourceConfigSpecScaleSharesBehaviorScaleCpuAndMemoryShares

// scales reports whether this pool or one above it scales its descendants' shares.
func (p *pool) scales() bool {
	return p != nil && (p.Config.ScaleDescendantsShares == string(scaleShares) || p.parent.scales())
}

// mergeAllocation returns the name of the field that is missing or wrong, if one is.
func mergeAllocation(into, from *types.ResourceAllocationInfo, resource int) string {
	into.Reservation = cmp.Or(copyOf(from.Reservation), into.Reservation)
	into.Limit = cmp.Or(copyOf(from.Limit), into.Limit)
	into.ExpandableReservation = cmp.Or(copyOf(from.ExpandableReservation), into.ExpandableReservation)
	into.Shares = copyOf(cmp.Or(from.Shares, into.Shares))
	switch {
	case from.OverheadLimit != nil:
		return "overheadLimit"
	case into.Reservation == nil || *into.Reservation < 0:
		return "reservation"
	case into.Limit == nil || *into.Limit != -1 && *into.Limit < *into.Reservation:
		return "limit"
	case into.ExpandableReservation == nil:
		return "expandableReservation"
	case into.Shares == nil:
		return "shares"
	}
	if shares, ok := sharesByLevel[into.Shares.Level]; ok {
		into.Shares.Shares = shares[resource]
	} else if into.Shares.Level != types.SharesLevelCustom || into.Shares.Shares < 0 {
		return "shares"
	}
	return ""
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
