package pool

import (
	"strconv"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// namesOf gives status.names, so that people can read the ids and keys in status.observed without asking vCenter.
// While some cannot be looked up, the last names stay.
func namesOf(wanted plan.Wanted, last []api.NamedID) []api.NamedID {
	var names []api.NamedID
	for _, tag := range wanted.Tags {
		names = append(names, api.NamedID{ID: tag.ID, Name: tag.String()})
	}
	for _, attribute := range wanted.Attributes {
		names = append(names, api.NamedID{ID: strconv.Itoa(int(attribute.Key)), Name: attribute.Name})
	}
	if wanted.TagsPartial && len(names) < len(last) {
		return last
	}
	return names
}
