// Package sim is a vCenter for tests, built on govmomi's vcsim.
package sim

import (
	"crypto/tls"
	"encoding/pem"
	"net/url"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
)

// VCenter is a running simulator.
type VCenter struct {
	model  *simulator.Model
	server *simulator.Server
}

// Start builds the inventory and serves it over HTTPS.
func Start(o Options) (*VCenter, error) {
	o = o.withDefaults()
	m := simulator.ESX()
	if !o.ESXi {
		m = simulator.VPX()
		m.Cluster = o.Clusters
		m.ServiceContent.About.InstanceUuid = uuid.NewString()
	}
	m.ServiceContent.About.ApiVersion = "8.0.3.0"
	if err := m.Create(); err != nil {
		return nil, err
	}
	m.Service.TLS = new(tls.Config)
	m.Service.Listen = &url.URL{Host: o.Listen, User: url.UserPassword(o.User, o.Password)}
	return &VCenter{model: m, server: m.Service.NewServer()}, nil
}

// URL is the SOAP endpoint, with the first account's credentials.
func (v *VCenter) URL() *url.URL { u := *v.server.URL; return &u }

// CertificatePEM is the server's self-signed certificate.
func (v *VCenter) CertificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: v.server.Certificate().Raw})
}

// Close stops the server.
func (v *VCenter) Close() {
	v.server.Close()
	v.model.Remove()
}
