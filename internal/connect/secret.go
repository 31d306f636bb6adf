package connect

import (
	"cmp"
	"crypto/sha1" // only its size: vSphere still shows SHA-1 thumbprints
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

// maxTimeoutMinutes is as long as api_timeout can make a call last.
const maxTimeoutMinutes = 60

// form is what a Secret says, in either of its forms. The tags are Kubeform's keys.
type form struct {
	Server     string    `json:"vsphere_server"`
	OldServer  string    `json:"vcenter_server"`
	User       string    `json:"user"`
	Password   string    `json:"password"`
	Insecure   text.Bool `json:"allow_unverified_ssl"`
	Minutes    text.Int  `json:"api_timeout"`
	CA         string    `json:"ca.crt"`
	Thumbprint string    `json:"thumbprint"`

	// What this form calls the two keys whose names differ.
	serverKey, userKey string
}

// finalBlankLines is what editors and echo put after a value. Spaces on its own line stay, as they may be part of a password.
var finalBlankLines = regexp.MustCompile(`[\r\n]\s*$`)

// ParseSecret reads the data of a provider Secret: Kubeform's JSON under the key "provider" or,
// without that key, the flat keys. Its errors name keys and never a value.
func ParseSecret(data map[string][]byte) (providers.Credentials, error) {
	flat := map[string]string{}
	for _, key := range []string{"server", "username", "password", "insecure", "ca.crt", "thumbprint"} {
		value, err := text.Decode(data[key])
		if err != nil {
			return providers.Credentials{}, fmt.Errorf("key %q is not text: save it as UTF-8", key)
		}
		flat[key] = finalBlankLines.ReplaceAllString(string(value), "")
	}

	f := form{CA: flat["ca.crt"], Thumbprint: flat["thumbprint"]}
	if provider, ok := data["provider"]; ok {
		f.serverKey, f.userKey = "vsphere_server", "user"
		if err := text.DecodeJSON(provider, &f); err != nil {
			return providers.Credentials{}, fmt.Errorf(`key "provider": %w`, err)
		}
		f.CA, f.Thumbprint = cmp.Or(flat["ca.crt"], f.CA), cmp.Or(flat["thumbprint"], f.Thumbprint)
		return f.credentials()
	}

	f.serverKey, f.userKey = "server", "username"
	f.Server, f.User, f.Password = flat["server"], flat["username"], flat["password"]
	if f.Server+f.User+f.Password == "" {
		return providers.Credentials{}, errors.New(`it needs either the key "provider", or the keys "server", "username" and "password"`)
	}
	if f.Insecure.UnmarshalJSON([]byte(strings.TrimSpace(flat["insecure"]))) != nil {
		return providers.Credentials{}, errors.New(`key "insecure" must be true or false`)
	}
	return f.credentials()
}

func (f *form) credentials() (providers.Credentials, error) {
	var faults []string
	read := func(key, value string, parse func(string) (string, error)) string {
		clean, err := parse(value)
		if err != nil {
			faults = append(faults, fmt.Sprintf("key %q %v", key, err))
		}
		return clean
	}
	c := providers.Credentials{
		Server:     read(f.serverKey, cmp.Or(strings.TrimSpace(f.Server), strings.TrimSpace(f.OldServer)), parseServer),
		User:       read(f.userKey, strings.TrimSpace(f.User), parseUser),
		Password:   read("password", f.Password, parsePassword),
		CA:         read("ca.crt", strings.TrimSpace(f.CA), parseCA),
		Thumbprint: read("thumbprint", strings.TrimSpace(f.Thumbprint), parseThumbprint),
		Insecure:   bool(f.Insecure),
		Timeout:    time.Duration(min(f.Minutes, maxTimeoutMinutes)) * time.Minute,
	}
	if f.Minutes < 0 {
		faults = append(faults, `key "api_timeout" must be a number of minutes, not below 0`)
	}
	if len(faults) > 0 {
		return providers.Credentials{}, errors.New(strings.Join(faults, "; "))
	}
	return c, nil
}

var errMissing = errors.New("is missing or empty")

func required(s string) (string, error) {
	if s == "" {
		return "", errMissing
	}
	return s, nil
}

func parseUser(s string) (string, error) {
	// "CORP\nancy" is valid JSON, and holds a newline.
	if strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New(`holds a control character: in JSON, write a backslash as \\`)
	}
	return parsePassword(s)
}

// parsePassword refuses text that would reach vCenter as other text. Each such login would count towards locking the account.
func parsePassword(s string) (string, error) {
	// Bytes that are not UTF-8 show as U+FFFD, here and once they have been through JSON.
	if strings.ContainsRune(s, unicode.ReplacementChar) {
		return "", errors.New("is not UTF-8: save it as UTF-8")
	}
	if strings.ContainsFunc(s, notInXML) {
		return "", errors.New(`holds a control character that XML cannot carry: save it as UTF-8, and in JSON write a backslash as \\`)
	}
	return required(s)
}

func notInXML(r rune) bool {
	if r < ' ' {
		return !strings.ContainsRune("\t\n\r", r)
	}
	return r == 0xfffe || r == 0xffff
}

// parseServer gives one host:port for all the ways to write an address.
func parseServer(s string) (string, error) {
	if s == "" {
		return "", errMissing
	}
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.AddrPortFrom(addr, 443).String(), nil
	}
	if !strings.Contains(s, "://") {
		s = "https://" + s
	}
	errShape := errors.New("must be host, host:port or https://host/sdk")
	u, err := url.Parse(strings.ToLower(s))
	switch {
	case err != nil:
		return "", errShape
	case u.Scheme != "https":
		return "", errors.New("must be an https address")
	case u.User != nil:
		return "", errors.New("must hold no user or password: they have keys of their own")
	case strings.Trim(u.Path, "/") != "" && strings.Trim(u.Path, "/") != "sdk", u.RawQuery != "", u.Fragment != "":
		return "", errShape
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "443"), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("must have a port from 1 to 65535")
	}
	host := u.Hostname()
	if addr, err := netip.ParseAddr(host); err == nil {
		host = addr.String()
	} else if len(validation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(host, "."))) > 0 {
		return "", errShape
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

// parseCA keeps the certificates, and drops whatever stands around them.
func parseCA(s string) (string, error) {
	var clean []byte
	for block, rest := pem.Decode([]byte(s)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", errors.New("holds a damaged certificate")
		}
		clean = append(clean, pem.EncodeToMemory(block)...)
	}
	if s != "" && clean == nil {
		return "", errors.New("must hold certificates in PEM, from -----BEGIN CERTIFICATE-----")
	}
	return string(clean), nil
}

func parseThumbprint(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	// openssl prints "sha256 Fingerprint=" first.
	s = s[strings.LastIndex(s, "=")+1:]
	sum, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(s))
	knownSize := len(sum) == sha256.Size || len(sum) == sha1.Size
	if err != nil || !knownSize {
		return "", errors.New("must be a SHA-256 or SHA-1 in hexadecimal, as in AB:CD:...")
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":"), nil
}
