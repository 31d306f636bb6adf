package sim

import (
	"net/http"
	"reflect"

	pbm "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// serveStoragePolicies only says that the service exists. Terraform's provider asks as it starts.
func (v *VCenter) serveStoragePolicies(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	method, err := simulator.UnmarshalBody(func(name string) (reflect.Type, bool) { return types.TypeFunc()("pbm:" + name) }, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	call := Call{Method: method.Name, Target: method.This, Body: method.Body}
	v.locked(func() {
		if s := v.sessions[sessionKey(r)]; s != nil {
			call.Account = s.account.name
		}
	})
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	v.serve(w, r, exchange{call: call, refuse: soapFault, perform: func(*Injection) reply {
		if method.Name != "PbmRetrieveServiceContent" {
			return soapFault(&types.NotImplemented{})
		}
		content := &pbm.PbmRetrieveServiceContentResponse{Returnval: pbm.PbmServiceInstanceContent{
			AboutInfo:      pbm.PbmAboutInfo{Name: "PBM", Version: "2.0", InstanceUuid: v.options.InstanceUUID},
			SessionManager: Ref{Type: "PbmSessionManager", Value: "SessionManager"},
			ProfileManager: Ref{Type: "PbmProfileProfileManager", Value: "ProfileManager"},
		}}
		start := xml.StartElement{Name: xml.Name{Space: "urn:pbm", Local: method.Name + "Response"}}
		return reply{status: http.StatusOK, body: envelope("", start, content, "")}
	}})
}
