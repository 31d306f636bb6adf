package operator

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/providers"
)

// off is the address of a server that is not to run.
const off = "0"

// The values of --webhook-cert.
const (
	certSelf     = "self"
	certExternal = "external"
)

// maxConcurrency is what vCenter serves at once, for all its clients together.
const maxConcurrency = 640

// Options are the operator's settings. Start from Defaults; AddFlags describes those that have a flag.
type Options struct {
	Open providers.Opener
	// Version is published for kubectl pool version.
	Version string
	// Log defaults to controller-runtime's logger.
	Log logr.Logger
	// Grace is how long reconciles have to finish once Run's context ends.
	Grace time.Duration

	Namespace, Instance                string
	ReadOnly                           bool
	Settle, Resync, TagPoll, UsagePoll time.Duration
	ForgetVMsAfter                     time.Duration
	Concurrency                        int
	AllowedEndpoints, AllowedExtenders []string
	Namespaces                         []string
	StateProxy                         string
	StateNoProxy                       []string
	ShardSelector                      string
	LeaderElect                        bool

	WebhookAddress, WebhookCertDir, WebhookCert string
	MetricsAddress, HealthAddress, PprofAddress string
}

// Defaults gives the settings of an operator without flags.
func Defaults() Options {
	return Options{
		// This and logoutGrace together fit in the Deployment's terminationGracePeriodSeconds, which is 60.
		Grace:          45 * time.Second,
		Namespace:      cmp.Or(os.Getenv("POD_NAMESPACE"), "poolwright-system"),
		Settle:         2 * time.Minute,
		ForgetVMsAfter: 30 * time.Second,
		Resync:         10 * time.Minute,
		TagPoll:        time.Minute,
		UsagePoll:      5 * time.Minute,
		Concurrency:    16,
		WebhookAddress: ":9443",
		WebhookCertDir: "/tmp/k8s-webhook-server/serving-certs",
		WebhookCert:    certSelf,
		MetricsAddress: ":8443",
		HealthAddress:  ":8081",
		PprofAddress:   off,
	}
}

// AddFlags binds the options to flags, with their present values as defaults.
func (o *Options) AddFlags(f *pflag.FlagSet) {
	f.StringVar(&o.Namespace, "namespace", o.Namespace,
		"the operator's own namespace, with its lease, its certificate and the Secrets of accounts; $POD_NAMESPACE sets the default")
	f.StringVar(&o.Instance, "instance", o.Instance,
		"the name in this cluster's owner marks (default: the UID of the kube-system namespace)")
	f.BoolVar(&o.ReadOnly, "read-only", o.ReadOnly, "write nothing to vCenter")
	f.DurationVar(&o.Settle, "settle", o.Settle, "how long a create whose reply was lost may take to land")
	f.DurationVar(&o.ForgetVMsAfter, "forget-vms-after", o.ForgetVMsAfter,
		"how long a VM must be out of a pool before it is no longer a member; members are written at most three times as often")
	f.DurationVar(&o.Resync, "resync", o.Resync, "how often each Pool is checked when nothing has changed")
	f.DurationVar(&o.TagPoll, "tag-poll", o.TagPoll, "how often tags and permissions are polled")
	f.DurationVar(&o.UsagePoll, "usage-poll", o.UsagePoll, "how often usage is polled for metrics; 0 is off")
	f.IntVar(&o.Concurrency, "vcenter-concurrency", o.Concurrency, "the most requests in flight to one vCenter")
	f.StringSliceVar(&o.AllowedEndpoints, "allowed-endpoints", o.AllowedEndpoints,
		"the hosts, *.suffixes, addresses and CIDRs that may be dialled, each with an optional :port (default: all but link-local ones)")
	f.StringSliceVar(&o.AllowedExtenders, "allowed-extenders", o.AllowedExtenders,
		"the placement extenders that may be called (default: none)")
	f.StringVar(&o.StateProxy, "state-proxy", o.StateProxy,
		"the URL of an HTTP proxy through which state back ends are reached; --allowed-endpoints still holds for them (default: none)")
	f.StringSliceVar(&o.StateNoProxy, "state-no-proxy", o.StateNoProxy,
		"the state back ends that are reached without that proxy, written as for --allowed-endpoints")
	f.StringSliceVar(&o.Namespaces, "namespaces", o.Namespaces, "the namespaces to serve (default: all)")
	f.StringVar(&o.ShardSelector, "shard-selector", o.ShardSelector,
		"a label selector for the objects that this Deployment reconciles (default: all)")
	f.BoolVar(&o.LeaderElect, "leader-elect", o.LeaderElect, "reconcile only while holding the shard's lease")
	f.StringVar(&o.WebhookAddress, "webhook-address", o.WebhookAddress, "where the admission webhook listens; 0 is off")
	f.StringVar(&o.WebhookCertDir, "webhook-cert-dir", o.WebhookCertDir, "where the webhook's tls.crt and tls.key are mounted")
	f.StringVar(&o.WebhookCert, "webhook-cert", o.WebhookCert, "who makes and renews that certificate: self or external")
	f.StringVar(&o.MetricsAddress, "metrics-address", o.MetricsAddress,
		"where metrics are served, over TLS and to authorized callers; 0 is off")
	f.StringVar(&o.HealthAddress, "health-address", o.HealthAddress, "where /healthz and /readyz are served; 0 is off")
	f.StringVar(&o.PprofAddress, "pprof-address", o.PprofAddress, "where Go profiles are served, to anyone who can connect; 0 is off")
}

// An owner mark is instance/namespace/name, so an instance has no slash.
var instancePattern = regexp.MustCompile(`^[A-Za-z0-9._:-]{0,63}$`)

// validate reports every wrong option, by its flag.
func (o *Options) validate() error {
	var faults []error
	check := func(flag string, ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf("--%s: %s", flag, fmt.Sprintf(format, args...)))
		}
	}
	namespace := func(flag, name string) {
		check(flag, len(validation.IsDNS1123Label(name)) == 0, "%q is not the name of a namespace", name)
	}
	positive := func(flag string, d time.Duration) { check(flag, d > 0, "%s must be more than 0, as in 2m", d) }
	address := func(flag, address string) {
		_, port, err := splitAddress(address)
		hasPort := err == nil && port != 0
		check(flag, address == off || hasPort, "%q must be host:port or :port with a port from 1 to 65535, or 0 for off", address)
	}

	namespace("namespace", o.Namespace)
	for _, name := range o.Namespaces {
		namespace("namespaces", name)
	}
	check("instance", instancePattern.MatchString(o.Instance), "%q must be at most 63 letters, digits and . _ : -", o.Instance)
	positive("settle", o.Settle)
	check("forget-vms-after", o.ForgetVMsAfter >= time.Second, "%s must be 1s or more", o.ForgetVMsAfter)
	positive("resync", o.Resync)
	positive("tag-poll", o.TagPoll)
	check("usage-poll", o.UsagePoll >= 0, "%s must be 0 (off) or more", o.UsagePoll)
	check("vcenter-concurrency", o.Concurrency >= 1 && o.Concurrency <= maxConcurrency,
		"%d must be from 1 to %d", o.Concurrency, maxConcurrency)
	_, err := netguard.New(o.AllowedEndpoints)
	check("allowed-endpoints", err == nil, "%v", err)
	_, err = netguard.New(o.StateNoProxy)
	check("state-no-proxy", err == nil, "%v", err)
	check("state-no-proxy", len(o.StateNoProxy) == 0 || o.StateProxy != "", "has no effect without --state-proxy")
	if o.StateProxy != "" {
		_, err = (&netguard.Guard{}).Through(o.StateProxy, nil)
		check("state-proxy", err == nil, "%v", err)
	}
	_, err = labels.Parse(o.ShardSelector)
	check("shard-selector", err == nil, "%v", err)
	address("webhook-address", o.WebhookAddress)
	address("metrics-address", o.MetricsAddress)
	address("health-address", o.HealthAddress)
	address("pprof-address", o.PprofAddress)
	check("webhook-cert", o.WebhookCert == certSelf || o.WebhookCert == certExternal, "%q must be self or external", o.WebhookCert)
	check("webhook-cert-dir", o.WebhookCertDir != "", "must name a directory")
	return errors.Join(faults...)
}

// trim takes "a, b" for "a,b". An entry that is left empty is for validate to judge.
func (o *Options) trim() {
	for _, list := range []*[]string{&o.Namespaces, &o.AllowedEndpoints, &o.AllowedExtenders} {
		trimmed := make([]string, len(*list))
		for i, entry := range *list {
			trimmed[i] = strings.TrimSpace(entry)
		}
		*list = trimmed
	}
}

func splitAddress(address string) (string, int, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	return host, int(port), err
}
