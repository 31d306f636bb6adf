package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/vapi/tags"
)

// catalogCall serves the categories and tags themselves.
func (t *tagging) catalogCall(method string, body *RESTBody) (any, *restError) {
	category, tag := t.categories[body.ID], t.tags[body.ID]
	spec := cmp.Or(body.Create, body.Update, &tags.Category{})
	switch {
	case method == "ListCategories":
		return slices.AppendSeq([]string{}, maps.Keys(t.categories)), nil
	case method == "ListTags":
		return slices.AppendSeq([]string{}, maps.Keys(t.tags)), nil
	case method == "CreateCategory":
		return t.createCategory(*spec)
	case method == "CreateTag":
		return t.createTag(tags.Tag{Name: spec.Name, Description: spec.Description, CategoryID: spec.CategoryID})
	case method == "GetCategory" && category != nil:
		return category, nil
	case method == "GetTag" && tag != nil:
		return tag, nil
	case method == "ListTagsForCategory" && category != nil:
		return t.tagsOf(category.ID), nil
	case method == "UpdateCategory" && category != nil:
		category.Patch(spec)
	case method == "UpdateTag" && tag != nil:
		tag.Patch(&tags.Tag{Name: spec.Name, Description: spec.Description})
	case method == "DeleteCategory" && category != nil:
		for _, id := range t.tagsOf(category.ID) {
			t.deleteTag(id)
		}
		delete(t.categories, category.ID)
	case method == "DeleteTag" && tag != nil:
		t.deleteTag(tag.ID)
	default:
		return nil, errNotFound
	}
	return nil, nil
}

func (t *tagging) createCategory(category tags.Category) (string, *restError) {
	if category.Name == "" || category.Cardinality != "SINGLE" && category.Cardinality != "MULTIPLE" {
		return "", errInvalidArgument
	}
	for _, other := range t.categories {
		if other.Name == category.Name {
			return "", errAlreadyExists
		}
	}
	category.ID = "urn:vmomi:InventoryServiceCategory:" + uuid.NewString() + ":GLOBAL"
	t.categories[category.ID] = &category
	return category.ID, nil
}

func (t *tagging) createTag(tag tags.Tag) (string, *restError) {
	if t.categories[tag.CategoryID] == nil {
		return "", errNotFound
	}
	if slices.ContainsFunc(t.tagsOf(tag.CategoryID), func(id string) bool { return t.tags[id].Name == tag.Name }) {
		return "", errAlreadyExists
	}
	tag.ID = "urn:vmomi:InventoryServiceTag:" + uuid.NewString() + ":GLOBAL"
	t.tags[tag.ID] = &tag
	return tag.ID, nil
}

func (t *tagging) tagsOf(categoryID string) []string {
	ids := []string{}
	for id, tag := range t.tags {
		if tag.CategoryID == categoryID {
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *tagging) deleteTag(id string) {
	for ref := range t.attached {
		t.detach(ref, id)
	}
	delete(t.tags, id)
}

func (t *tagging) detach(ref Ref, tagID string) {
	t.attached[ref] = slices.DeleteFunc(t.attached[ref], func(id string) bool { return id == tagID })
}
