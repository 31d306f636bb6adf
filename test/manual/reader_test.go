package manual_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

// reader follows pages at a terminal, as a person would. What it does with a block of a page:
//
//   - An sh block is run, and must succeed.
//   - A text block shows part of what the sh block before it prints. In it, ... stands for any text.
//   - A yaml block whose first line is a comment with a file's name is saved as that file.
type reader struct {
	dir string
	env []string
}

// page is one for the reader to follow.
type page struct {
	file string
	// before has what must happen outside the terminal, as in the vSphere Client, before the section with this heading.
	before map[string]func()
	// figuresVary is for output that depends on the time of day. Any number then stands for any other.
	figuresVary bool
}

var (
	headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^```(\\w+)\n(.*?)^```$")
	fileName       = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	// The suite has its own sandbox, which stands in for the one that these start and enter.
	entersSandbox = regexp.MustCompile(`^(make sandbox|\. \.sandbox/env)\b.*\n(cd \.sandbox\b.*\n)?$`)
	onlyPlans     = regexp.MustCompile(`^kubectl pool plan .*\n$`)
	writes        = regexp.MustCompile(`kubectl (-n \S+ )?(apply|patch|delete|label|annotate) `)
	idOrTime      = regexp.MustCompile(`\b(resgroup-\d+|vm-\d+|domain-c\d+|\d{4}-\d\d-\d\dT[\d:]+Z|(\d+m)?\d+[sm])\b`)
	number        = regexp.MustCompile(`\d[\d.,]*\d|\d`)
)

func (r reader) follow(ctx context.Context, p page) {
	GinkgoHelper()
	parts, ran := headingOrBlock.FindAllStringSubmatch(read("docs/"+p.file), -1), 0
	for i, part := range parts {
		title, language, body := part[1], part[2], part[3]
		switch {
		case p.before[title] != nil:
			p.before[title]()
			delete(p.before, title)
		case language == "yaml" && fileName.MatchString(body):
			r.save(fileName.FindStringSubmatch(body)[1], body)
		case language == "sh" && !entersSandbox.MatchString(body):
			shown := ""
			if i+1 < len(parts) && parts[i+1][2] == "text" {
				shown = parts[i+1][3]
			}
			r.expect(ctx, body, shown, p.figuresVary)
			ran++
		}
	}
	Expect(p.before).To(BeEmpty(), "%s lacks these headings", p.file)
	Expect(ran).NotTo(BeZero(), "%s has no commands", p.file)
}

func (r reader) save(name, content string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600)).To(Succeed())
}

// expect checks that the commands print what is shown. If they only read, it repeats them, as the operator may still be at work.
func (r reader) expect(ctx context.Context, commands, shown string, figuresVary bool) {
	GinkgoHelper()
	plain := func(text string) string {
		text = idOrTime.ReplaceAllString(text, "_")
		if figuresVary {
			text = number.ReplaceAllString(text, "0")
		}
		return strings.Join(strings.Fields(text), " ")
	}
	var pieces []string
	for piece := range strings.SplitSeq(shown, "...") {
		pieces = append(pieces, regexp.QuoteMeta(plain(piece)))
	}
	printsWhatIsShown := MatchRegexp(strings.Join(pieces, ".*"))
	printed := func() string { return plain(r.run(ctx, commands)) }
	if writes.MatchString(commands) {
		Expect(printed()).To(printsWhatIsShown)
	} else {
		Eventually(printed).WithPolling(time.Second).Should(printsWhatIsShown)
	}
}

// run gives standard output, and standard error after it.
func (r reader) run(ctx context.Context, commands string) string {
	GinkgoHelper()
	// kubectl wait gives up after 30 seconds, which a loaded machine can need, and kubectl delete never does.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := suite.Command(ctx, "bash", "-e", "-o", "pipefail", "-c",
		strings.ReplaceAll(commands, "kubectl wait ", "kubectl wait --timeout=2m "))
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, append(cmd.Env, r.env...), time.Second
	out, err := sandbox.Run(cmd, "")
	GinkgoWriter.Printf("$ %s%s%s\n", commands, out.Stdout, out.Stderr)
	if wouldChange := onlyPlans.MatchString(commands) && out.ExitCode == 1; !wouldChange {
		Expect(err).NotTo(HaveOccurred())
	}
	return out.Stdout + out.Stderr
}

// newReader gives the reader what .sandbox/env does: the plugin, and govc's variables for the suite's simulator.
func newReader(ctx context.Context) reader {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.Symlink(harness.Must(suite.PluginBinary(ctx)), filepath.Join(dir, "kubectl-pool"))).To(Succeed())
	return reader{dir: dir, env: []string{
		"PATH=" + strings.Join([]string{dir, suite.Programs, os.Getenv("PATH")}, string(os.PathListSeparator)),
		"GOVC_URL=" + suite.VCenter.URL().String(), "GOVC_INSECURE=true",
		// A developer's own login must not win over the one in the URL.
		"GOVC_USERNAME=", "GOVC_PASSWORD=", "GOVC_TLS_CA_CERTS=", "GOVC_TLS_KNOWN_HOSTS=",
	}}
}
