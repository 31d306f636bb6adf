package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

// AddGovc adds --govc, which sets e.Govc. The other flags are those that make no sense beside it.
func AddGovc(cmd *cobra.Command, e *Env, excludes ...string) {
	cmd.Flags().BoolVar(&e.Govc, "govc", false, "Log in with govc's GOVC_* variables, and use no Kubernetes cluster")
	for _, other := range excludes {
		cmd.MarkFlagsMutuallyExclusive("govc", other)
	}
}

// GovcSession logs in with govc's variables.
func (e *Env) GovcSession(ctx context.Context) (*connect.Conn, error) {
	credentials, err := GovcCredentials(os.Getenv)
	if err != nil {
		return nil, err
	}
	conn, err := e.Login(ctx, credentials)
	if failure, ok := errors.AsType[*providers.Error](err); ok {
		return nil, errors.New(GovcFailure(credentials, failure))
	}
	return conn, err
}

// GovcFailure explains a failed login in terms of govc's variables, where the usual message speaks of a Secret.
func GovcFailure(credentials providers.Credentials, failure *providers.Error) string {
	switch failure.Fault {
	case providers.UntrustedCertificate:
		return fmt.Sprintf("the certificate of %s is not trusted. Give its authority in GOVC_TLS_CA_CERTS or, if %s is its thumbprint, "+
			"put the host and that in the file GOVC_TLS_KNOWN_HOSTS", credentials.Server, failure.Thumbprint)
	case providers.LoginFailed:
		return fmt.Sprintf("%s rejected the login; check GOVC_USERNAME and GOVC_PASSWORD, or the login in GOVC_URL", credentials.Server)
	case providers.Unreachable:
		return fmt.Sprintf("cannot reach %s, which GOVC_URL names: %v", credentials.Server, failure)
	default:
		return problem.From(failure).Message
	}
}

// govcNames puts the variables in place of a Secret's keys in an error.
var govcNames = strings.NewReplacer(
	`key "server"`, "GOVC_URL", `key "username"`, "GOVC_USERNAME", `key "password"`, "GOVC_PASSWORD",
	`key "ca.crt"`, "the file in GOVC_TLS_CA_CERTS", `key "thumbprint"`, "the host's entry in GOVC_TLS_KNOWN_HOSTS",
)

// GovcCredentials reads govc's variables as govc does. Its errors name a variable, and never quote one that can hold a password.
func GovcCredentials(getenv func(string) string) (providers.Credentials, error) {
	address, err := govcURL(strings.TrimSpace(getenv("GOVC_URL")))
	if err != nil {
		return providers.Credentials{}, err
	}
	user, errUser := valueOrFile("GOVC_USERNAME", getenv)
	password, errPassword := valueOrFile("GOVC_PASSWORD", getenv)
	if err := errors.Join(errUser, errPassword); err != nil {
		return providers.Credentials{}, err
	}
	passwordInURL, _ := address.User.Password()
	user, password, address.User = cmp.Or(user, address.User.Username()), cmp.Or(password, passwordInURL), nil
	if password == "" && getenv("GOVC_CERTIFICATE") != "" {
		return providers.Credentials{}, errors.New("a login by GOVC_CERTIFICATE is not supported; set GOVC_USERNAME and GOVC_PASSWORD")
	}
	data := map[string][]byte{"server": []byte(address.String()), "username": []byte(user), "password": []byte(password)}
	if insecure := strings.ToLower(strings.TrimSpace(getenv("GOVC_INSECURE"))); insecure == "1" || insecure == "true" {
		data["insecure"] = []byte("true")
	} else if err := addTrust(data, address, getenv); err != nil {
		return providers.Credentials{}, err
	}
	credentials, err := connect.ParseSecret(data)
	if err != nil {
		return providers.Credentials{}, errors.New(govcNames.Replace(err.Error()))
	}
	return credentials, nil
}

func govcURL(value string) (*url.URL, error) {
	if value == "" {
		return nil, errors.New("--govc needs GOVC_URL, such as vcenter.example.com, with GOVC_USERNAME and GOVC_PASSWORD")
	}
	if !strings.Contains(value, "://") {
		value = "https://" + value
	}
	address, err := url.Parse(value)
	// A /, ? or # in the password ends the host early, and what is left of the login would pass for the address.
	if err != nil || address.Host == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("GOVC_URL is not an address such as vcenter.example.com; " +
			"if its login has special characters, move that to GOVC_USERNAME and GOVC_PASSWORD")
	}
	return address, nil
}

// valueOrFile gives a variable or, if that is the path of a file, what the file holds.
func valueOrFile(name string, getenv func(string) string) (string, error) {
	content, err := readText(getenv(name))
	if errors.Is(err, os.ErrPermission) {
		return "", fmt.Errorf("%s names a file that you may not read", name)
	} else if err != nil {
		return getenv(name), nil
	}
	return strings.TrimSpace(content), nil
}

// addTrust pins the host's thumbprint if one is known, and otherwise takes the authorities. For govc, too, either is enough.
func addTrust(data map[string][]byte, address *url.URL, getenv func(string) string) error {
	withPort := func(host string) string { return strings.ToLower(strings.TrimSuffix(host, ":443")) + ":443" }
	for _, path := range filepath.SplitList(getenv("GOVC_TLS_KNOWN_HOSTS")) {
		content, err := readText(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("GOVC_TLS_KNOWN_HOSTS: %w", err)
		}
		for line := range strings.Lines(content) {
			if fields := strings.Fields(line); len(fields) == 2 && withPort(fields[0]) == withPort(address.Host) {
				data["thumbprint"] = []byte(fields[1])
			}
		}
	}
	if data["thumbprint"] != nil {
		return nil
	}
	for _, path := range filepath.SplitList(getenv("GOVC_TLS_CA_CERTS")) {
		content, err := readText(path)
		if err != nil {
			return fmt.Errorf("GOVC_TLS_CA_CERTS: %w", err)
		}
		data["ca.crt"] = append(data["ca.crt"], content+"\n"...)
	}
	return nil
}

func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	decoded, err := text.Decode(raw)
	return string(decoded), err
}
