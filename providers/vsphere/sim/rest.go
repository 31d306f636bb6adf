package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	restPrefix        = "/rest/com/vmware/cis/"
	restSessionHeader = "vmware-api-session-id"
)

// RESTBody is a request to the tagging service. Each call fills some of it.
type RESTBody struct {
	// ID is the tag or category in the URL.
	ID        string         `json:"-"`
	TagIDs    []string       `json:"tag_ids"`
	ObjectID  RESTObject     `json:"object_id"`
	ObjectIDs []RESTObject   `json:"object_ids"`
	Create    *tags.Category `json:"create_spec"`
	Update    *tags.Category `json:"update_spec"`
}

// RESTObject is a Ref as the REST API spells it.
type RESTObject struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

func (o RESTObject) ref() Ref { return Ref{Type: o.Type, Value: o.ID} }

// restError is one of the API's standard errors.
type restError struct {
	status int
	kind   string
}

var (
	errUnauthenticated = &restError{http.StatusUnauthorized, "unauthenticated"}
	errUnauthorized    = &restError{http.StatusForbidden, "unauthorized"}
	errNotFound        = &restError{http.StatusNotFound, "not_found"}
	errAlreadyExists   = &restError{http.StatusBadRequest, "already_exists"}
	errInvalidArgument = &restError{http.StatusBadRequest, "invalid_argument"}
	errInternal        = &restError{http.StatusInternalServerError, "internal_server_error"}
)

func (e *restError) Error() string { return "com.vmware.vapi.std.errors." + e.kind }

// restMethods names each route: the verb, the path without its id, and the action.
var restMethods = map[string]string{
	"POST session":     "RESTLogin",
	"POST session get": "RESTSession",
	"DELETE session":   "RESTLogout",

	"GET tagging/category":       "ListCategories",
	"POST tagging/category":      "CreateCategory",
	"GET tagging/category/id":    "GetCategory",
	"PATCH tagging/category/id":  "UpdateCategory",
	"DELETE tagging/category/id": "DeleteCategory",

	"GET tagging/tag":                            "ListTags",
	"POST tagging/tag":                           "CreateTag",
	"GET tagging/tag/id":                         "GetTag",
	"PATCH tagging/tag/id":                       "UpdateTag",
	"DELETE tagging/tag/id":                      "DeleteTag",
	"POST tagging/tag/id list-tags-for-category": "ListTagsForCategory",

	"POST tagging/tag-association/id attach":                         "AttachTag",
	"POST tagging/tag-association/id detach":                         "DetachTag",
	"POST tagging/tag-association/id attach-tag-to-multiple-objects": "AttachTagToMultipleObjects",
	"POST tagging/tag-association/id list-attached-objects":          "ListAttachedObjects",
	"POST tagging/tag-association attach-multiple-tags-to-object":    "AttachMultipleTagsToObject",
	"POST tagging/tag-association detach-multiple-tags-from-object":  "DetachMultipleTagsFromObject",
	"POST tagging/tag-association list-attached-tags":                "ListAttachedTags",
	"POST tagging/tag-association list-attached-tags-on-objects":     "ListAttachedTagsOnObjects",
	"POST tagging/tag-association list-attached-objects-on-tags":     "ListAttachedObjectsOnTags",
}

func (v *VCenter) serveREST(w http.ResponseWriter, r *http.Request) {
	body := &RESTBody{}
	route := strings.TrimPrefix(r.URL.Path, restPrefix)
	if id, ok := strings.CutPrefix(path.Base(route), "id:"); ok {
		route, body.ID = path.Dir(route)+"/id", id
	}
	method, ok := restMethods[strings.TrimSpace(r.Method+" "+route+" "+r.URL.Query().Get("~action"))]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if err := json.NewDecoder(bytes.NewReader(readBody(r))).Decode(body); err != nil && !errors.Is(err, io.EOF) {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	key := r.Header.Get(restSessionHeader)
	user, password, _ := r.BasicAuth()
	call := Call{Method: method, Target: body.ObjectID.ref(), Body: body}
	var admitted *account
	v.locked(func() {
		if admitted = v.restLogins[key]; method == "RESTLogin" {
			call.Account = v.accountName(user)
		} else if admitted != nil {
			call.Account = admitted.name
		}
	})

	w.Header().Set("Content-Type", "application/json")
	v.serve(w, r, exchange{call: call, refuse: restFault, perform: func(in *Injection) reply {
		by := v.restLogins[key]
		if in.fault.LandLate {
			by = admitted
		}
		switch {
		case method == "RESTLogin":
			return restReply(v.restLogin(user, password))
		case by == nil:
			return restReply(nil, errUnauthenticated)
		case method == "RESTSession":
			return restReply(map[string]string{"user": by.name}, nil)
		case method == "RESTLogout":
			delete(v.restLogins, key)
			return restReply(nil, nil)
		}
		return restReply(v.taggingCall(by, method, body))
	}})
}

func (v *VCenter) restLogin(user, password string) (string, *restError) {
	a := v.authenticate(user, password)
	if a == nil {
		return "", errUnauthenticated
	}
	key := uuid.NewString()
	v.restLogins[key] = a
	v.traffic.of(a.name).restLogins++
	return key, nil
}

func restFault(fault types.BaseMethodFault) reply {
	switch fault.(type) {
	case *types.NotAuthenticated, *types.InvalidLogin:
		return restReply(nil, errUnauthenticated)
	case *types.NoPermission:
		return restReply(nil, errUnauthorized)
	case *types.NotFound:
		return restReply(nil, errNotFound)
	}
	return restReply(nil, errInternal)
}

func restReply(value any, failure *restError) reply {
	answer := reply{status: http.StatusOK}
	document := map[string]any{"value": value}
	if failure != nil {
		answer = reply{status: failure.status, failed: true}
		document = map[string]any{"type": failure.Error(), "value": map[string][]string{"messages": {}}}
	}
	answer.body, _ = json.Marshal(document) // Plain structs, maps and strings always encode.
	return answer
}
