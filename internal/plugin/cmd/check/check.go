// Package check tests whether a Secret lets Poolwright do its work.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Verdict is how one test went.
type Verdict string

// The verdicts. A Warning is about something that Pools can work without.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Finding is one test.
type Finding struct {
	Test    string  `json:"test"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

// Report is the tests of one Secret. It ends at the first failure that keeps the rest from running.
type Report struct {
	// Secret is empty under --govc.
	Secret     string    `json:"secret"`
	Thumbprint string    `json:"thumbprint,omitempty"`
	Findings   []Finding `json:"findings"`
}

// Failed says that a test did.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Verdict == Failed })
}

func (r *Report) add(test string, verdict Verdict, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{test, verdict, fmt.Sprintf(format, args...)})
}

// Secret tests a Secret at some paths, or with none everywhere, for what its Pools need.
func Secret(ctx context.Context, env *cli.Env, key client.ObjectKey, paths []string, pools []api.Pool) (Report, error) {
	r := Report{Secret: key.String()}
	credentials, err := connect.ReadSecret(ctx, env.Objects, key)
	if failure := problem.From(err); failure != nil {
		r.add("secret", Failed, "%s", failure.Message)
		return r, nil
	} else if err != nil {
		return r, err
	}
	err = r.test(ctx, env, credentials, paths, pools)
	return r, err
}

func (r *Report) test(ctx context.Context, env *cli.Env, credentials providers.Credentials, paths []string, pools []api.Pool) error {
	conn, err := env.Login(ctx, credentials)
	if err != nil {
		return r.loginFailed(credentials, err)
	}
	r.Thumbprint = conn.Server().Thumbprint
	r.add("reach", OK, "%s is %s", credentials.Server, conn.Server().Product)
	if credentials.Insecure && credentials.CA == "" && credentials.Thumbprint == "" {
		r.add("certificate", Warning, "not verified; to pin it, check this and put it in the Secret as thumbprint: %s", r.Thumbprint)
	} else {
		r.add("certificate", OK, "trusted; thumbprint %s", r.Thumbprint)
	}
	r.add("login", OK, "as %s", credentials.User)
	return r.places(ctx, conn, paths, needsOf(pools))
}

func (r *Report) loginFailed(credentials providers.Credentials, err error) error {
	failure, ok := errors.AsType[*providers.Error](err)
	if !ok {
		return err
	}
	r.Thumbprint = failure.Thumbprint
	test := "reach"
	switch failure.Fault {
	case providers.UntrustedCertificate:
		test = "certificate"
		r.add("reach", OK, "%s answers", credentials.Server)
	case providers.LoginFailed, providers.PermissionDenied:
		test = "login"
		r.add("reach", OK, "%s answers", credentials.Server)
		r.add("certificate", OK, "accepted")
	default:
	}
	message := problem.From(err).Message
	if r.Secret == "" {
		message = cli.GovcFailure(credentials, failure)
	}
	r.add(test, Failed, "%s", message)
	return nil
}

// Print writes a report.
func Print(out *term.Printer, r Report) {
	if r.Secret == "" {
		out.Linef(term.Bold, "govc's login")
	} else {
		out.Linef(term.Bold, "Secret %s", r.Secret)
	}
	printFindings(out, r.Findings)
}

func printFindings(out *term.Printer, findings []Finding) {
	table := term.NewTable()
	table.Indent = "  "
	for _, f := range findings {
		table.Row(map[Verdict]term.Color{Warning: term.Yellow, Failed: term.Red}[f.Verdict], string(f.Verdict), f.Test, f.Detail)
	}
	out.Table(table)
}
