package backend

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestConnStrForms(t *testing.T) {
	g := NewWithT(t)
	for _, connStr := range []string{
		`postgres://ann:p%40%20'%5C@db.invalid:5433/tf?sslmode=disable`,
		" postgresql://ann@db.invalid:5433?dbname=tf&sslmode=disable&password=p%40%20'%5C\n",
		`host=db.invalid port = 5433 user=ann password='p@ \'\\' dbname=tf sslmode=disable`,
		"host=db.invalid\r\nport=5433 user='ann' password=p@\\ '\\\\ dbname=tf sslmode=disable",
	} {
		c, err := parseConnStr(connStr, surroundings{})
		g.Expect(err).NotTo(HaveOccurred(), connStr)
		g.Expect([]any{c.Host, c.Port, c.User, c.Password, c.Database, c.TLSConfig == nil}).
			To(Equal([]any{"db.invalid", uint16(5433), "ann", `p@ '\`, "tf", true}), connStr)
	}
	c, err := parseConnStr("postgres://ann@a.invalid:1,b.invalid:2/tf", surroundings{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Fallbacks).To(ConsistOf(And(HaveField("Host", "b.invalid"), HaveField("Port", uint16(2)))))
	c, err = parseConnStr("postgres://ann@[::1]/tf", surroundings{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Host).To(Equal("::1"))
}

func TestConnStrPassesSessionSettingsOn(t *testing.T) {
	g := NewWithT(t)
	c, err := parseConnStr("postgres://ann@db.invalid?statement_timeout=5000&client_encoding=LATIN1&TimeZone=UTC&keepalives=1",
		surroundings{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.RuntimeParams).To(Equal(map[string]string{
		"application_name": "poolwright", "statement_timeout": "5000", "client_encoding": "UTF8", "timezone": "UTC",
	}))
}

func TestConnStrTakesNothingFromTheProcess(t *testing.T) {
	g, home := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(home, ".pgpass"), []byte("*:*:*:*:from-file\n"), 0o600)).To(Succeed())
	missing := filepath.Join(home, "missing")
	for name, value := range map[string]string{
		"HOME": home, "PGPASSWORD": "from-env", "PGDATABASE": "from-env", "PGPORT": "1", "PGOPTIONS": "-c from=env", "PGSSLMODE": "disable",
		"PGSSLROOTCERT": missing, "PGSSLCERT": missing, "PGSSLKEY": missing,
	} {
		t.Setenv(name, value)
	}
	c, err := parseConnStr("postgres://ann@db.invalid", surroundings{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]any{c.Password, c.Database, c.Port}).To(Equal([]any{"", "", uint16(5432)}))
	g.Expect(c.RuntimeParams).To(Equal(map[string]string{"application_name": "poolwright"}))
	g.Expect(c.TLSConfig).NotTo(BeNil())
	g.Expect(c.Fallbacks).To(BeEmpty(), "no fallback to plain text")
}
