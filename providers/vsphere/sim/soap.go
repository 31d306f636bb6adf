package sim

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// request is a SOAP call being carried out.
type request struct {
	*simulator.Method
	ctx       context.Context
	session   *session // nil without a login
	injection *Injection
	cookie    *http.Cookie // set by a login
	failed    bool         // set by a task that failed
}

// response is the pointer to a types.<Method>Response.
type response = types.AnyType

func (v *VCenter) serveSOAP(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	method, err := simulator.UnmarshalBody(types.TypeFunc(), body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	key := sessionKey(r)
	call := Call{Method: method.Name, Target: targetOf(method), Body: method.Body}
	var admitted *session
	var idleLimit time.Duration
	v.locked(func() {
		idleLimit = v.quirks.idleLimit
		admitted = v.sessions[key]
		if login, ok := method.Body.(*types.Login); ok {
			call.Account = v.accountName(login.UserName)
		} else if admitted != nil {
			call.Account = admitted.account.name
		}
	})
	if idleLimit > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), idleLimit)
		defer cancel()
		r = r.WithContext(ctx)
	}

	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	v.serve(w, r, exchange{call: call, refuse: soapFault, perform: func(in *Injection) reply {
		req := &request{Method: method, ctx: r.Context(), session: v.sessions[key], injection: in}
		if in.fault.LandLate {
			req.session = admitted // It got past the login check when it arrived.
		}
		res, fault := v.dispatch(req)
		if fault != nil {
			return soapFault(fault)
		}
		start := xml.StartElement{Name: xml.Name{Space: "urn:vim25", Local: method.Name + "Response"}}
		return reply{status: http.StatusOK, body: envelope("", start, res, ""), cookie: req.cookie, failed: req.failed}
	}})
}

func sessionKey(r *http.Request) string {
	if cookie, err := r.Cookie(soap.SessionCookieName); err == nil {
		return cookie.Value
	}
	return ""
}

func targetOf(method *simulator.Method) Ref {
	switch body := method.Body.(type) {
	case *types.SetField:
		return body.Entity
	case *types.SetEntityPermissions:
		return body.Entity
	case *types.ResetEntityPermissions:
		return body.Entity
	case *types.RemoveEntityPermission:
		return body.Entity
	case *types.MoveIntoResourcePool:
		if len(body.List) > 0 {
			return body.List[0]
		}
	}
	return method.This
}

// dispatch offers a call to each service in turn, and last to vcsim.
// A service returns nil, nil for a call that is not its own.
func (v *VCenter) dispatch(r *request) (response, types.BaseMethodFault) {
	v.refreshStatistics(r)
	if res, fault := v.anonymousCall(r); res != nil || fault != nil {
		return res, fault
	}
	if r.session == nil {
		return nil, notAuthenticated(r.This)
	}
	if v.lookup(r.session, r.This) == nil {
		return nil, &types.ManagedObjectNotFound{Obj: r.This}
	}
	for _, service := range []func(*request) (response, types.BaseMethodFault){
		v.collectorCall, v.viewCall, v.logged(v.poolCall), v.attributeCall, v.permissionCall, v.sessionCall,
		v.logged(v.clusterCall), v.logged(v.vmCall), v.eventCall,
		v.hostCall, v.historyCall,
		v.folderCall,
	} {
		if res, fault := service(r); res != nil || fault != nil {
			return res, fault
		}
	}
	return v.vcsimCall(r.session.Session, r.Method)
}

func soapFault(fault types.BaseMethodFault) reply {
	kind := reflect.TypeOf(fault).Elem().Name()
	start := xml.StartElement{
		Name: xml.Name{Space: "urn:vim25", Local: kind + "Fault"},
		Attr: []xml.Attr{{Name: xml.Name{Local: "xsi:type"}, Value: kind}},
	}
	before := "<soapenv:Fault><faultcode>ServerFaultCode</faultcode><faultstring>" + faultStrings[kind] + "</faultstring><detail>"
	return reply{status: http.StatusInternalServerError, body: envelope(before, start, fault, "</detail></soapenv:Fault>"), failed: true}
}

// faultStrings say little, as vCenter's do: the cause is in the fault's own fields.
var faultStrings = map[string]string{
	"InvalidArgument":           "A specified parameter was not correct: ",
	"SystemError":               "A general system error occurred: ",
	"InvalidLogin":              "Cannot complete login due to an incorrect user name or password.",
	"NotAuthenticated":          "The session is not authenticated.",
	"NoPermission":              "Permission to perform this operation was denied.",
	"RestrictedByAdministrator": queryLimitMessage,
	"NotSupported":              "The operation is not supported on the object.",
	"ManagedObjectNotFound":     "The object has already been deleted or has not been completely created",
}

func envelope(before string, start xml.StartElement, value types.AnyType, after string) []byte {
	var out bytes.Buffer
	out.WriteString(xml.Header + `<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"` +
		` xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><soapenv:Body>` + before)
	if err := xml.NewEncoder(&out).EncodeElement(value, start); err != nil {
		panic(fmt.Sprintf("sim: encode %s: %v", start.Name.Local, err))
	}
	out.WriteString(after + "</soapenv:Body></soapenv:Envelope>")
	return out.Bytes()
}
