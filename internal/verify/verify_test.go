package verify_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/internal/verify"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func TestVerify(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Verify")
}

const (
	cluster  = "/DC0/host/DC0_C0"
	user     = "svc-pools"
	password = "hunter2"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// lab is a simulator, and the command's surroundings.
type lab struct {
	*sim.VCenter
	ctx            context.Context
	interrupt      context.CancelFunc
	parent         string
	secret, answer string
	stdout, stderr bytes.Buffer
}

func start(o sim.Options) *lab {
	GinkgoHelper()
	o.User, o.Password, o.Clusters = user, password, 1
	l := &lab{VCenter: must(sim.Start(o)), parent: cluster}
	DeferCleanup(l.Close)
	l.ctx, l.interrupt = context.WithCancel(context.Background())
	l.secret = l.secretOf(user, password)
	return l
}

func (l *lab) secretOf(user, password string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nstringData:\n  server: %s\n  thumbprint: %q\n  username: %s\n  password: %s\n",
		l.URL().Host, l.Thumbprint(), user, password)
}

func (l *lab) run(args ...string) int {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "secret.yaml")
	Expect(os.WriteFile(file, []byte(l.secret), 0o600)).To(Succeed())
	l.stdout.Reset()
	l.stderr.Reset()
	command := verify.Command{Version: "test", Open: vsphere.Open, In: strings.NewReader(l.answer), Out: &l.stdout, Err: &l.stderr}
	code := command.Run(l.ctx, append([]string{"--secret-file", file, "--parent", l.parent}, args...))
	GinkgoWriter.Print(l.stderr.String())
	Expect(l.stdout.String() + l.stderr.String()).NotTo(ContainSubstring(password))
	return code
}

type result struct{ Name, Status, Detail, Fault, Privilege string }

type report struct {
	Passed, Interrupted bool
	Checks, Questions   []result
	AddedAttributes     []string
}

// report runs the command, and expects an exit code.
func (l *lab) report(code int, args ...string) (r report) {
	GinkgoHelper()
	Expect(l.run(append([]string{"--yes", "-o", "json"}, args...)...)).To(Equal(code))
	Expect(json.Unmarshal(l.stdout.Bytes(), &r)).To(Succeed())
	Expect(r.Passed).To(Equal(code == 0))
	for _, private := range []string{"127.0.0.1", "DC0", user, "poolwright-verify-", "resgroup-", "CORP", "prod\"", "Viewer"} {
		Expect(l.stdout.String()).NotTo(ContainSubstring(private))
	}
	return r
}

func named(status string, results ...result) (names []string) {
	for _, r := range results {
		if r.Status == status {
			names = append(names, r.Name)
		}
	}
	return names
}

func (r report) failures() []string { return named("fail", append(r.Checks, r.Questions...)...) }

func resultWith(name, detail string) OmegaMatcher {
	return ContainElement(And(HaveField("Name", name), HaveField("Detail", ContainSubstring(detail))))
}

var _ = Describe("verify", func() {
	var l *lab
	BeforeEach(func() { l = start(sim.Options{}) })

	It("passes on the simulator, writes only to its own pools, and leaves none", func() {
		theirs := must(l.CreatePool(l.MustFind(cluster), "theirs", types.DefaultResourceConfigSpec()))
		l.parent += "/Resources/theirs"
		l.AddTag(l.AddCategory("env", "SINGLE"), "prod")
		l.AddPrincipal(`CORP\devs`, true)
		l.AddRole("Viewer")

		r := l.report(0, "--tag", "env/prod", "--principal", `corp\DEVS`, "--role", "Viewer")
		Expect(named("pass", r.Checks...)).To(Equal([]string{
			"create", "duplicate", "mark", "rename", "resize", "reserve", "move", "watch", "tag", "permission", "destroy", "clean-up",
		}))
		Expect(r.Questions).To(And(resultWith("high-shares", "8000 shares of CPU and 327680"), resultWith("name-length", "80 refused"),
			resultWith("destroy-children", "destroyed with its parent"), resultWith("scaling-kept", "keeps scaling on")))
		Expect(r.AddedAttributes).To(ConsistOf(providers.OwnerAttribute, providers.PausedAttribute))
		Expect(l.Pools()).To(ConsistOf(theirs))
		Expect(l.Stats()).To(And(HaveField("Sessions", 0), HaveField("RESTSessions", 0)))

		var outside []string
		for _, write := range l.Writes() {
			if _, remains := l.Pool(write.Target); remains || write.Target.Type != "ResourcePool" {
				outside = append(outside, write.Method)
			}
		}
		Expect(outside).To(ConsistOf("CreateResourcePool", "AddCustomFieldDef", "AddCustomFieldDef"))
	})

	It("skips what is not named, or does not exist", func() {
		Expect(named("skipped", l.report(0).Checks...)).To(ConsistOf("tag", "permission"))
		r := l.report(0, "--tag", "env/none", "--principal", `CORP\nobody`, "--role", "ReadOnly")
		Expect(r.Checks).To(And(resultWith("tag", "names no tag"), resultWith("permission", "names no user or group")))
		Expect(r.AddedAttributes).To(BeEmpty())
	})

	It("gives no role that would keep it from cleaning up", func() {
		l.AddPrincipal("ops", true)
		l.AddMember("ops", user)
		for _, principal := range []string{user, "ops"} {
			Expect(l.report(0, "--principal", principal, "--role", "NoAccess").Checks).To(resultWith("permission", "own access"))
			Expect(l.Pools()).To(BeEmpty())
		}
	})

	It("passes on an ESXi host, as far as it goes", func() {
		l = start(sim.Options{ESXi: true})
		l.parent = "/ha-datacenter/host/localhost.localdomain"
		Expect(named("skipped", l.report(0).Checks...)).To(ConsistOf("mark", "tag", "permission"))
		Expect(l.Pools()).To(BeEmpty())
	})

	It("fails by name when the server drops marks", func() {
		l.SetDefects(sim.Defects{DropAttributes: true})
		Expect(l.run("--yes")).To(Equal(1))
		Expect(l.stdout.String()).To(And(MatchRegexp(`(?m)^fail +mark +.*a read shows none`), HaveSuffix("1 failed: mark.\n")))
		Expect(l.Pools()).To(BeEmpty())
	})

	It("fails by name when the server is silent about an edit", func() {
		l.SetDefects(sim.Defects{SilentAbout: "config"})
		r := l.report(1, "--wait", "3s")
		Expect(r.failures()).To(ConsistOf("watch"))
		Expect(r.Checks).To(resultWith("watch", "did not announce a resize"))
		Expect(l.Pools()).To(BeEmpty())
	})

	It("names a missing privilege, and goes on", func() {
		l.Deny(user, "Resource.MovePool")
		l.Deny(user, "Resource.RenamePool")
		r := l.report(1)
		Expect(r.failures()).To(ConsistOf("move"))
		Expect(r.Checks).To(ContainElement(HaveField("Privilege", "Resource.MovePool")))
		Expect(r.Questions).To(resultWith("rename-privilege", "does not need"))
		Expect(l.Pools()).To(BeEmpty())
	})

	It("cleans up after Ctrl-C in the middle of a create", func() {
		l.Inject(sim.Fault{Method: "CreateResourcePool", Skip: 4, Times: 1, Before: func(sim.Call) { l.interrupt() }})
		r := l.report(1)
		Expect(r.Interrupted).To(BeTrue())
		Expect(r.failures()).To(BeEmpty())
		Expect(named("skipped", r.Checks...)).To(ContainElement("watch"))
		Expect(l.Pools()).To(BeEmpty())
	})

	DescribeTable("cleans up a pool whose create got no reply", func(skip int, check string) {
		l.Inject(sim.Fault{Method: "CreateResourcePool", Skip: skip, Times: 1, LoseReply: true})
		Expect(l.report(1).failures()).To(ConsistOf(check))
		Expect(l.Pools()).To(BeEmpty())
	}, Entry("the scratch pool", 0, "create"), Entry("one below it", 3, "mark"))

	It("leaves a pool that someone put a VM in, and says where it is", func() {
		vm := l.MustFind(cluster + "/Resources/DC0_C0_RP0_VM0")
		var occupied sim.Ref
		l.Inject(sim.Fault{Method: "SetField", Times: 1, After: func(call sim.Call) {
			defer GinkgoRecover()
			occupied = call.Target
			Expect(l.Move(vm, occupied)).To(Succeed())
		}})
		Expect(l.report(1).failures()).To(ConsistOf("clean-up"))
		Expect(l.stderr.String()).To(MatchRegexp("holds a VM.*Remove " + cluster + "/Resources/poolwright-verify-"))
		Expect(l.Pools()).To(And(HaveLen(2), ContainElement(occupied)))
	})

	It("says what it will make, and writes nothing unless told yes", func() {
		for _, l.answer = range []string{"", "\n", "no\n"} {
			Expect(l.run()).To(Equal(2))
			Expect(l.stdout.String()).To(And(ContainSubstring("create the pool "+cluster+"/Resources/poolwright-verify-"),
				ContainSubstring("define the custom attribute poolwright.owner")))
		}
		Expect(l.Writes()).To(BeEmpty())
		l.answer = " Yes\r\n"
		Expect(l.run()).To(Equal(0))
		Expect(l.stdout.String()).To(ContainSubstring("Defined the custom attribute poolwright.owner"))
	})

	It("does not start with a wrong parent, flag or password", func() {
		refusal := func(args ...string) string {
			GinkgoHelper()
			Expect(l.run(append(args, "--yes")...)).To(Equal(2))
			return l.stderr.String()
		}
		must(l.AddVApp(l.MustFind(cluster), "app"))
		Expect(refusal("--parent", "/DC0/host/none")).To(ContainSubstring(cluster))
		Expect(refusal("--parent", cluster+"/Resources/app")).To(ContainSubstring("is a vApp"))
		Expect(refusal("--parent=", "-o", "xml")).To(And(ContainSubstring("--parent is required"), ContainSubstring("text or json")))
		l.SetDRS(l.MustFind(cluster), false)
		Expect(refusal()).To(ContainSubstring("DRS is off"))
		l.SetPassword(user, "another")
		Expect(refusal()).To(ContainSubstring("rejected the user name or password"))
		Expect(l.Stats()).To(And(HaveField("FailedLogins", 1), HaveField("Sessions", 0)))
		l.SetDown(true)
		Expect(refusal()).To(And(ContainSubstring("Cannot connect"), Not(ContainSubstring("retried"))))
		Expect(l.Writes()).To(BeEmpty())
	})

	It("reads the Secret as people save it", func() {
		clean := l.secret
		var wide []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		encoded := base64.StdEncoding.EncodeToString
		provider := fmt.Sprintf(`{"vsphere_server": %q, "user": %q, "password": %q, "allow_unverified_ssl": true}`,
			l.URL().Host, user, password)
		for _, l.secret = range []string{
			"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
			string(wide),
			"---\nkind: Namespace\n---\n" + clean + "---\n",
			clean + "data:\n  password: " + encoded([]byte("overridden")) + "\n",
			fmt.Sprintf(`{"kind": "List", "items": [{"kind": "Secret", "data": {"provider": %q}}]}`, encoded([]byte(provider))),
		} {
			Expect(l.run()).To(Equal(2))
			Expect(l.stderr.String()).To(ContainSubstring("Not confirmed"), l.secret)
		}
	})

	It("names what is wrong with the Secret, and quotes none of it", func() {
		for secret, cause := range map[string]string{
			"":                              "holds 0",
			l.secret + "---\n" + l.secret:   "holds 2",
			l.secretOf(user, "0123"):        `"password" under stringData must be text`,
			l.secretOf(user, "*"+password):  "not valid YAML",
			l.secretOf(user, "@"+password):  "not valid YAML near line 7",
			l.secretOf(user, `""`):          `"password" is missing`,
			strings.Repeat("#\n", 3<<20):    "limit of 4 MiB",
			"kind: Secret\ndata: {a: b-c!}": "not base64",
		} {
			l.secret = secret
			Expect(l.run("--yes")).To(Equal(2))
			Expect(l.stderr.String()).To(And(ContainSubstring("secret.yaml: "), ContainSubstring(cause)))
		}
		Expect(l.Stats().Total()).To(BeZero())
	})
})
