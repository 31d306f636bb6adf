package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pgSettings are libpq's keywords and their values.
type pgSettings map[string]string

var (
	// tenantSettings may stand in a conn_str. sslmode's default is that of Terraform's driver.
	tenantSettings = pgSettings{
		"host": "", "port": "5432", "user": "", "password": "", "dbname": "", "sslmode": "require", "sslsni": "1",
		"sslnegotiation": "postgres", "channel_binding": "prefer", "require_auth": "", "target_session_attrs": "any",
		"connect_timeout": "0",
	}
	// sessionSettings may too, and are passed on to the server.
	sessionSettings = []string{
		"application_name", "options", "search_path", "role", "statement_timeout", "lock_timeout", "transaction_timeout",
		"idle_in_transaction_session_timeout", "idle_session_timeout", "default_transaction_isolation", "default_transaction_read_only",
		"synchronous_commit", "client_min_messages", "timezone", "datestyle", "extra_float_digits",
	}
	// tuningSettings may too, and are skipped: they tune libpq or Terraform's driver, and restrict nothing.
	tuningSettings = []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout", "sslcompression",
		"binary_parameters", "disable_prepared_binary_result", "load_balance_hosts",
	}
	// unsupportedSettings are libpq's other keywords. Some restrict, so they are refused, and by name.
	unsupportedSettings = []string{
		"hostaddr", "requirepeer", "requiressl", "sslinline", "sslpassword", "sslcertmode", "gssencmode", "gsslib", "gssdelegation",
		"ssl_min_protocol_version", "ssl_max_protocol_version", "min_protocol_version", "max_protocol_version", "replication",
	}
	// pgx fills in what a connection string leaves out from PG* variables and the home
	// folder. With these and tenantSettings, nothing is left out.
	pinnedSettings = pgSettings{
		"passfile": "", "sslcert": "", "sslkey": "", "sslrootcert": "", "sslpassword": "", "sslcertmode": "disable",
		"min_protocol_version": "3.0", "max_protocol_version": "3.0",
	}
	fileSettings = []string{
		"passfile", "service", "servicefile", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir", "krbsrvname", "krbspn",
	}
)

func parseConnStr(connStr string, s surroundings) (*pgx.ConnConfig, error) {
	given, err := splitConnStr(strings.TrimSpace(connStr))
	if err != nil {
		return nil, err
	}
	if given["sslrootcert"] == "system" {
		delete(given, "sslrootcert")
		given["sslmode"] = "verify-full"
	}
	settings, session := maps.Clone(tenantSettings), map[string]string{"application_name": "poolwright"}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch _, known := tenantSettings[key]; {
		case known:
			settings[key] = cmp.Or(given[key], settings[key])
		case slices.Contains(sessionSettings, strings.ToLower(key)): // the server's own spelling is TimeZone
			session[strings.ToLower(key)] = given[key]
		case key == "client_encoding":
			session[key] = "UTF8" // it says what the client sends, and state is UTF-8 whatever Terraform's host prefers
		case key == "fallback_application_name":
			session["application_name"] = cmp.Or(given["application_name"], given[key])
		case slices.Contains(tuningSettings, key), key == "gssencmode" && given[key] != "require":
		case slices.Contains(unsupportedSettings, key):
			return nil, fmt.Errorf(`%s in "conn_str" cannot be honoured; remove it`, key)
		case slices.Contains(fileSettings, key):
			return nil, fmt.Errorf(
				`%s in "conn_str" would use the operator's own files; remove it, and put any authority in the Secret's key ca.crt`, key)
		default: // it may be the second half of a password
			return nil, fmt.Errorf(`"conn_str" has a setting other than %s`,
				strings.Join(append(slices.Sorted(maps.Keys(tenantSettings)), sessionSettings...), ", "))
		}
	}
	local := func(host string) bool { return host == "" || strings.ContainsAny(host, `/\@`) }
	if settings["user"] == "" || slices.ContainsFunc(strings.Split(settings["host"], ","), local) {
		return nil, errors.New(`"conn_str" must name a user and a host on the network, as in postgres://user:password@host/database`)
	}
	if s.roots != nil && settings["sslmode"] == "require" {
		settings["sslmode"] = "verify-ca" // as libpq does once it has an authority
	}
	maps.Copy(settings, pinnedSettings)
	config, err := pgx.ParseConfig(settings.String())
	if err != nil {
		return nil, errors.New(`"conn_str" has a value that is not valid; check port, sslmode and connect_timeout`)
	}
	config.RuntimeParams = session
	s.confine(config)
	return config, nil
}

func (s surroundings) confine(config *pgx.ConnConfig) {
	config.DialFunc = pgconn.DialFunc(s.dial)
	// The dialer resolves, so that its guard sees the name as well as the address.
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.MaxProtocolMessageBodyLen = MaxBytes + 1<<10
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // prepares nothing, which suits a pooler
	for _, target := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if target.TLSConfig != nil {
			target.TLSConfig.RootCAs = s.roots
		}
	}
}

func (p pgSettings) String() string {
	var s strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for key, value := range p {
		fmt.Fprintf(&s, "%s='%s' ", key, escape.Replace(value))
	}
	return s.String()
}

var (
	errConnStr = errors.New(`"conn_str" must be a URL such as postgres://user:password@host/database, with special characters ` +
		`percent-encoded, or keyword=value pairs`)
	keywordPair = regexp.MustCompile(`^(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])(?:\\.|[^\s\\])*)|$)\s*`)
	escaped     = regexp.MustCompile(`\\(.)`)
	hostAndPort = regexp.MustCompile(`^(?:\[(.*)\]|([^:]*))(?::(\d*))?$`)
)

// splitConnStr is ours because pgx cannot say which values came from the string itself.
func splitConnStr(connStr string) (pgSettings, error) {
	if strings.HasPrefix(connStr, "postgres://") || strings.HasPrefix(connStr, "postgresql://") {
		return splitConnURL(connStr)
	}
	settings := pgSettings{}
	for connStr != "" {
		pair := keywordPair.FindStringSubmatch(connStr)
		if pair == nil {
			return nil, errConnStr
		}
		settings[pair[1]] = escaped.ReplaceAllString(pair[2]+pair[3], "$1")
		connStr = connStr[len(pair[0]):]
	}
	return settings, nil
}

func splitConnURL(connStr string) (pgSettings, error) {
	u, err := url.Parse(connStr)
	if err != nil {
		return nil, errConnStr
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Fragment != "" {
		return nil, errConnStr
	}
	var hosts, ports []string
	for address := range strings.SplitSeq(u.Host, ",") {
		parts := hostAndPort.FindStringSubmatch(address)
		if parts == nil {
			return nil, errConnStr
		}
		hosts, ports = append(hosts, parts[1]+parts[2]), append(ports, parts[3])
	}
	password, _ := u.User.Password()
	settings := pgSettings{
		"host": strings.Join(hosts, ","), "port": strings.Join(ports, ","),
		"user": u.User.Username(), "password": password, "dbname": strings.TrimPrefix(u.Path, "/"),
	}
	for key := range query {
		settings[key] = query.Get(key)
	}
	return settings, nil
}
