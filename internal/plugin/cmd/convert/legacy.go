package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/text"
)

// Policy is kube-scheduler's legacy policy file. Its keys match in any letter case.
type Policy struct {
	Kind, APIVersion string
	Metadata         json.RawMessage
	Predicates       []Predicate
	// Priorities is nil for kube-scheduler's defaults, and empty for none.
	Priorities                     []Priority
	Extenders                      []Extender
	HardPodAffinitySymmetricWeight *int64
	AlwaysCheckAllPredicates       bool
}

// Predicate is a built-in filter by its name or, with an argument, a custom one.
type Predicate struct {
	Name     string
	Argument *struct {
		ServiceAffinity *struct{ Labels []string }
		LabelsPresence  *struct {
			Labels   []string
			Presence bool
		}
	}
}

// Priority is a built-in scorer by its name or, with an argument, a custom one.
type Priority struct {
	Name     string
	Weight   int64
	Argument *struct {
		ServiceAntiAffinity *struct{ Label string }
		LabelPreference     *struct {
			Label    string
			Presence bool
		}
		RequestedToCapacityRatioArguments *api.RequestedToCapacityRatioArgs
	}
}

// Extender differs from a PlacementPolicy's in its timeout, and in where keys come from.
type Extender struct {
	api.Extender
	APIVersion string
	// HTTPTimeout is in nanoseconds.
	HTTPTimeout time.Duration `json:"httpTimeout"`
	TLSConfig   struct {
		Insecure                  bool
		ServerName                string
		CertFile, KeyFile, CAFile string
		CertData, KeyData, CAData []byte
	} `json:"tlsConfig"`
}

// policyKey is where kube-scheduler looks in a ConfigMap.
const policyKey = "policy.cfg"

// capital matches the first letters in the path of a decoding error, which has Go's field names where people write lower case.
var capital = regexp.MustCompile(`\b[A-Z]`)

// Parse reads a file as kube-scheduler did, which took one with no kind for a Policy.
var Parse = objects.ParserOf(metav1.TypeMeta{APIVersion: "v1", Kind: "Policy"})

// Read finds the one Policy among documents, be it bare or in a ConfigMap.
func Read(documents []objects.Document) (*Policy, error) {
	var found []objects.Document
	var kinds []string
	for _, d := range documents {
		kinds = append(kinds, d.GetKind())
		switch inner, wrapped, _ := unstructured.NestedString(d.Object, "data", policyKey); {
		case d.GetKind() == "Policy":
			found = append(found, d)
		case d.GetKind() == "ConfigMap" && wrapped:
			inside, err := Parse(d.Source+": "+policyKey, []byte(inner))
			if err != nil {
				return nil, err
			}
			found = append(found, inside...)
		}
	}
	if len(found) != 1 || found[0].GetKind() != "Policy" {
		return nil, fmt.Errorf("give one object of kind Policy, or one ConfigMap with it under %s; the kinds found are %q", policyKey,
			kinds[:min(len(kinds), 10)])
	}
	data, err := found[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	policy := &Policy{}
	err = decoder.Decode(policy)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		mismatch.Field = capital.ReplaceAllStringFunc(strings.Replace(mismatch.Field, ".Extender.", ".", 1), strings.ToLower)
		return nil, fmt.Errorf("%s: %w", found[0].Source, text.DescribeJSONError(mismatch))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s; correct or remove it", found[0].Source, strings.TrimPrefix(err.Error(), "json: "))
	}
	return policy, nil
}

// Validate lists the faults for which kube-scheduler would have refused the policy, other than those that the converted one has too.
func (p *Policy) Validate() field.ErrorList {
	var faults field.ErrorList
	for i, predicate := range p.Predicates {
		a := predicate.Argument
		if a != nil && (a.ServiceAffinity != nil) == (a.LabelsPresence != nil) {
			faults = append(faults,
				field.Required(field.NewPath("predicates").Index(i).Child("argument"), "give one of serviceAffinity and labelsPresence"))
		}
	}
	weights := map[string]int64{}
	for i, priority := range p.Priorities {
		at := field.NewPath("priorities").Index(i)
		if priority.Weight <= 0 || priority.Weight >= math.MaxInt64/10 {
			faults = append(faults,
				field.Invalid(at.Child("weight"), priority.Weight, fmt.Sprintf("must be over 0 and under %d", int64(math.MaxInt64/10))))
		}
		kind := priority.custom()
		weight, repeated := weights[kind]
		switch {
		case priority.Argument == nil:
		case kind == "":
			faults = append(faults,
				field.Required(at.Child("argument"), "give one of serviceAntiAffinity, labelPreference and "+ratioArgument))
		case !repeated:
			weights[kind] = priority.Weight
		case kind == ratioArgument:
			faults = append(faults, field.Forbidden(at.Child("argument", kind), "may be given only once"))
		case weight != priority.Weight:
			faults = append(faults,
				field.Invalid(at.Child("weight"), priority.Weight,
					fmt.Sprintf("every %s must have the same weight, which is %d", kind, weight)))
		}
	}
	w := ptr.Deref(p.HardPodAffinitySymmetricWeight, 0)
	if w < 0 || w > 100 {
		faults = append(faults, field.Invalid(field.NewPath("hardPodAffinitySymmetricWeight"), w, "must be from 0 to 100"))
	}
	return faults
}

const ratioArgument = "requestedToCapacityRatioArguments"

// custom names the one argument that is set, and gives "" for none or several.
func (p *Priority) custom() string {
	var kinds []string
	if a := p.Argument; a != nil {
		for kind, set := range map[string]bool{
			"serviceAntiAffinity": a.ServiceAntiAffinity != nil, "labelPreference": a.LabelPreference != nil,
			ratioArgument: a.RequestedToCapacityRatioArguments != nil,
		} {
			if set {
				kinds = append(kinds, kind)
			}
		}
	}
	if len(kinds) != 1 {
		return ""
	}
	return kinds[0]
}
