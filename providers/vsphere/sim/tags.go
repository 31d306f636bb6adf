package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vapi/tags"
)

// maxBatch is the most tags or objects in one call that attaches.
const maxBatch = 2000

type tagging struct {
	categories map[string]*tags.Category
	tags       map[string]*tags.Tag
	attached   map[Ref][]string
}

func newTagging() tagging {
	return tagging{categories: map[string]*tags.Category{}, tags: map[string]*tags.Tag{}, attached: map[Ref][]string{}}
}

// AddCategory adds a tag category and returns its id. Its cardinality is SINGLE or MULTIPLE,
// and its tags fit the types listed, or any if none is.
func (v *VCenter) AddCategory(name, cardinality string, associableTypes ...string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	id, failure := v.tagging.createCategory(tags.Category{Name: name, Cardinality: cardinality, AssociableTypes: associableTypes})
	if failure != nil {
		panic(fmt.Sprintf("sim: add the category %s: %v", name, failure))
	}
	return id
}

// AddTag adds a tag to a category and returns its id.
func (v *VCenter) AddTag(categoryID, name string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	id, failure := v.tagging.createTag(tags.Tag{Name: name, CategoryID: categoryID})
	if failure != nil {
		panic(fmt.Sprintf("sim: add the tag %s: %v", name, failure))
	}
	return id
}

// AttachTag attaches a tag, by the same rules as for any client.
func (v *VCenter) AttachTag(ref Ref, tagID string) error {
	return v.asAdministrator(v.attachTag, ref, tagID)
}

// DetachTag detaches a tag.
func (v *VCenter) DetachTag(ref Ref, tagID string) error {
	return v.asAdministrator(v.detachTag, ref, tagID)
}

type tagChange func(by *account, ref Ref, tagID string) *restError

func (v *VCenter) asAdministrator(change tagChange, ref Ref, tagID string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if failure := change(nil, ref, tagID); failure != nil {
		return failure
	}
	return nil
}

// HideTags replaces the list of tags and categories that an account may not read. Lists leave them out, and a read answers 403.
func (v *VCenter) HideTags(user string, ids ...string) {
	v.locked(func() { v.mustAccount(user).hiddenTags = ids })
}

// readsTag reports whether the account may read a tag or category, which takes a global permission.
func (v *VCenter) readsTag(by *account, id string) bool {
	if by == nil {
		return true
	}
	tag := v.tagging.tags[id]
	inHiddenCategory := tag != nil && slices.Contains(by.hiddenTags, tag.CategoryID)
	return v.roleHolds(by.globalRole, "System.Read") && !slices.Contains(by.hiddenTags, id) && !inHiddenCategory
}

func (v *VCenter) readableTags(by *account, ids []string) []string {
	return slices.DeleteFunc(append([]string{}, ids...), func(id string) bool { return !v.readsTag(by, id) })
}

// Tags lists the ids of an entity's tags.
func (v *VCenter) Tags(ref Ref) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.tagging.attached[ref])
}

func (v *VCenter) taggingCall(by *account, method string, body *RESTBody) (any, *restError) {
	ref := body.ObjectID.ref()
	switch method {
	case "AttachTag":
		return nil, v.attachTag(by, ref, body.ID)
	case "DetachTag":
		return nil, v.detachTag(by, ref, body.ID)
	case "AttachMultipleTagsToObject":
		return v.changeTags(by, v.attachTag, []RESTObject{body.ObjectID}, body.TagIDs)
	case "DetachMultipleTagsFromObject":
		return v.changeTags(by, v.detachTag, []RESTObject{body.ObjectID}, body.TagIDs)
	case "AttachTagToMultipleObjects":
		return v.changeTags(by, v.attachTag, body.ObjectIDs, []string{body.ID})
	case "ListAttachedTags":
		if !v.reaches(by, ref) {
			return nil, errUnauthorized
		}
		return v.readableTags(by, v.tagging.attached[ref]), nil
	case "ListAttachedTagsOnObjects":
		return v.tagsOnObjects(by, body.ObjectIDs), nil
	case "ListAttachedObjects":
		if v.tagging.tags[body.ID] == nil {
			return nil, errNotFound
		}
		return v.objectsWithTag(by, body.ID), nil
	case "ListAttachedObjectsOnTags":
		found := []association{}
		for _, id := range body.TagIDs {
			if objects := v.objectsWithTag(by, id); len(objects) > 0 {
				found = append(found, association{TagID: id, ObjectIDs: objects})
			}
		}
		return found, nil
	}
	if (Call{Method: method}).IsWrite() && !v.holdsGlobally(by, "InventoryService.Tagging."+strings.Replace(method, "Update", "Edit", 1)) {
		return nil, errUnauthorized
	}
	if body.ID != "" && !v.readsTag(by, body.ID) {
		return nil, errUnauthorized
	}
	answer, failure := v.tagging.catalogCall(method, body)
	if ids, isList := answer.([]string); isList {
		return v.readableTags(by, ids), failure
	}
	return answer, failure
}

// association is a row of either batched listing.
type association struct {
	ObjectID  RESTObject   `json:"object_id,omitzero"`
	TagIDs    []string     `json:"tag_ids,omitempty"`
	TagID     string       `json:"tag_id,omitempty"`
	ObjectIDs []RESTObject `json:"object_ids,omitempty"`
}

// tagsOnObjects leaves out objects without tags, and answers in an order of its own.
func (v *VCenter) tagsOnObjects(by *account, objects []RESTObject) []association {
	found := []association{}
	for _, object := range slices.Backward(objects) {
		if ids := v.readableTags(by, v.tagging.attached[object.ref()]); len(ids) > 0 && v.reaches(by, object.ref()) {
			found = append(found, association{ObjectID: object, TagIDs: ids})
		}
	}
	return found
}

func (v *VCenter) objectsWithTag(by *account, tagID string) []RESTObject {
	objects := []RESTObject{}
	for ref, ids := range v.tagging.attached {
		if slices.Contains(ids, tagID) && v.reaches(by, ref) && v.readsTag(by, tagID) {
			objects = append(objects, RESTObject{Type: ref.Type, ID: ref.Value})
		}
	}
	return objects
}

// reaches is false alike for an object that is missing and one that is hidden.
func (v *VCenter) reaches(by *account, ref Ref) bool { return v.entity(ref) != nil && v.sees(by, ref) }

func (v *VCenter) mayTag(by *account, ref Ref, tagID string) *restError {
	if !v.reaches(by, ref) || !v.holds(by, "InventoryService.Tagging.ObjectAttachable", ref) ||
		!v.holdsGlobally(by, "InventoryService.Tagging.AttachTag") || !v.readsTag(by, tagID) {
		return errUnauthorized
	}
	if v.tagging.tags[tagID] == nil {
		return errNotFound
	}
	return nil
}

func (v *VCenter) attachTag(by *account, ref Ref, tagID string) *restError {
	t := &v.tagging
	if failure := v.mayTag(by, ref, tagID); failure != nil || slices.Contains(t.attached[ref], tagID) {
		return failure
	}
	category := t.categories[t.tags[tagID].CategoryID]
	fits := len(category.AssociableTypes) == 0 ||
		slices.ContainsFunc(category.AssociableTypes, func(kind string) bool { return strings.TrimPrefix(kind, "urn:vim25:") == ref.Type })
	taken := category.Cardinality == "SINGLE" &&
		slices.ContainsFunc(t.attached[ref], func(id string) bool { return t.tags[id].CategoryID == category.ID })
	if !fits || taken {
		return errInvalidArgument
	}
	t.attached[ref] = append(t.attached[ref], tagID)
	return nil
}

func (v *VCenter) detachTag(by *account, ref Ref, tagID string) *restError {
	failure := v.mayTag(by, ref, tagID)
	if failure == nil {
		v.tagging.detach(ref, tagID)
	}
	return failure
}

type batchResult struct {
	Success bool             `json:"success"`
	Errors  tags.BatchErrors `json:"error_messages"`
}

// changeTags is not atomic: what can be done is done, and the rest is listed.
func (v *VCenter) changeTags(by *account, change tagChange, objects []RESTObject, tagIDs []string) (any, *restError) {
	if len(objects) > maxBatch || len(tagIDs) > maxBatch {
		return nil, errInvalidArgument
	}
	result := batchResult{Errors: tags.BatchErrors{}}
	for _, object := range objects {
		for _, id := range tagIDs {
			switch failure := change(by, object.ref(), id); {
			case failure == errUnauthorized && len(objects) == 1:
				return nil, failure
			case failure == errNotFound:
				result.Errors = append(result.Errors,
					tags.BatchError{Type: "cis.tagging.objectNotFound.error", Message: "Tagging object " + id + " not found"})
			case failure != nil:
				result.Errors = append(result.Errors,
					tags.BatchError{Type: failure.Error(), Message: "Tag " + id + " does not fit " + object.ID})
			}
		}
	}
	result.Success = len(result.Errors) == 0
	return result, nil
}
