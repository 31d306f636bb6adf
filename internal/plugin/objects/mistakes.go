package objects

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/text"
)

// checkAPIVersion refuses a document that was meant for us and would be passed over as another program's.
func checkAPIVersion(d Document) error {
	group := strings.ToLower(d.GroupVersionKind().Group)
	if Concerns(d) {
		return nil
	}
	coreKind, resemblesCore := text.Nearest(norm.NFKC.String(d.GetKind()), coreKinds)
	if resemblesCore && !strings.Contains(group, ".") {
		return fmt.Errorf("write apiVersion: v1 and kind: %s", coreKind)
	}
	ours := api.SchemeGroupVersion
	for kind, goType := range Scheme.KnownTypes(ours) {
		isOurKind := strings.EqualFold(kind, d.GetKind()) && strings.HasSuffix(goType.PkgPath(), ours.Version)
		if isOurKind && (resemblesOurGroup(group) || hasFieldOfOurs(d)) {
			return fmt.Errorf("apiVersion %s is not Poolwright's; write apiVersion: %s", d.GetAPIVersion(), ours)
		}
	}
	return nil
}

// resemblesOurGroup is careful, as other programs have a kind called Pool too, Kubeform's other providers among them.
func resemblesOurGroup(group string) bool {
	_, mistyped := text.Nearest(group, []string{api.SchemeGroupVersion.Group})
	isAnotherProvider := strings.HasSuffix(group, ".kubeform.com") && !strings.Contains(group, "vsphere")
	return !strings.Contains(group, ".") || strings.Contains(group, "vsphere.kubeform") || strings.Contains(group, "poolwright") ||
		(mistyped && !isAnotherProvider)
}

func hasFieldOfOurs(d Document) bool {
	paths := []string{
		"spec.parentPath", "spec.takeoverPolicy", "spec.resource.parentResourcePoolID", "spec.resource.cpuReservation",
		"spec.resource.cpuLimit", "spec.resource.memoryReservation", "spec.resource.memoryLimit", "spec.template.spec.resource",
	}
	return slices.ContainsFunc(paths, func(path string) bool { return at(d, path) != nil })
}

func at(d Document, path string) any {
	found, _, _ := unstructured.NestedFieldNoCopy(d.Object, strings.Split(path, ".")...)
	return found
}

// amountUnits is, for CPU and for memory, our unit and what the units that people write are worth in it.
// vSphere's MB and GB are binary, so G and Gi are the same.
var amountUnits = []struct {
	resource, unit string
	worth          map[string]float64
}{
	{"cpu", "MHz", map[string]float64{"": 1, "mhz": 1, "g": 1e3, "ghz": 1e3, "thz": 1e6}},
	{"memory", "MB", map[string]float64{
		"": 1, "k": 1. / 1024, "ki": 1. / 1024, "kb": 1. / 1024, "kib": 1. / 1024, "m": 1, "mi": 1, "mb": 1, "mib": 1,
		"g": 1024, "gi": 1024, "gb": 1024, "gib": 1024, "t": 1 << 20, "ti": 1 << 20, "tb": 1 << 20, "tib": 1 << 20,
	}},
}

// checkAmounts says what to write for a reservation or limit that is not a whole number. The API server
// refuses those too, but names only the type, and does so before our webhook is asked.
func checkAmounts(d Document) error {
	var faults []string
	for _, parent := range []string{"spec.resource", "spec.placement.floor", "spec.template.spec.resource"} {
		for _, u := range amountUnits {
			for _, setting := range []string{"Reservation", "Limit"} {
				path := parent + "." + u.resource + setting
				written := at(d, path)
				fraction, isFloat := written.(float64)
				_, isText := written.(string)
				isFraction := isFloat && fraction != math.Trunc(fraction)
				if isText || isFraction {
					faults = append(faults, fmt.Sprintf("%s is a whole number of %s, with no unit and no quotes; for %.40q write %s",
						path, u.unit, fmt.Sprint(written), amountFor(fmt.Sprint(written), u.unit, u.worth, setting == "Limit")))
				}
			}
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(faults, "\n  "))
}

var numberAndUnit = regexp.MustCompile(`^\s*(-?[0-9]+(?:\.[0-9]+)?)\s*([a-z]*)\s*$`)

// amountFor gives the number that was meant or, where that is not certain, an example.
func amountFor(written, unit string, worth map[string]float64, isLimit bool) string {
	written = strings.ToLower(written)
	if isLimit && slices.Contains([]string{"unlimited", "none"}, written) {
		return "-1"
	}
	if parts := numberAndUnit.FindStringSubmatch(written); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		isBareFraction := parts[2] == "" && strings.Contains(parts[1], ".") // of cores or GB, or with a dot for thousands
		factor, known := worth[parts[2]]
		if known && !isBareFraction {
			return strconv.FormatFloat(math.Round(number*factor), 'f', 0, 64)
		}
	}
	return map[string]string{"MHz": "the MHz, such as 2500 for 2.5 GHz", "MB": "the MB, such as 1536 for 1.5 GB"}[unit]
}
