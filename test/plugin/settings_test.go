package plugin_test

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

// sample changes one field of PoolSpecResource from its default.
type sample struct {
	// value is in YAML, and with has any other field that must be set for it to count.
	value, with string
	// described are the words of its line in describe.
	described []string
	// The lines of plan, import and export begin with the field's own name, unless another is given here.
	planned, imported, exported string
}

// absent stands for a line that is left out on purpose.
const absent = "(absent)"

var _ = It("Each field of PoolSpecResource is planned, applied, described, exported and imported", func() {
	e := env{suite.NewEnv()}
	parent := e.VC.CreatePool(e.VC.Root(cluster0), "parent")
	tag, attribute := e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod"), strconv.Itoa(int(e.VC.DefineAttribute("team")))
	samples := map[string]sample{
		"name": {value: "renamed", described: []string{"Name in vCenter:", "renamed"}},
		"parentResourcePoolID": {
			value: parent, described: []string{"Parent:", parent}, planned: "parent: ", imported: "parentRef:\n    name: parent",
		},
		"cpuReservation":         {value: "1234", described: []string{"CPU MHz", "1234", "none"}},
		"cpuLimit":               {value: "2345", described: []string{"CPU MHz", "0", "2345"}},
		"cpuExpandable":          {value: "false", described: []string{"CPU MHz", "false"}},
		"cpuShareLevel":          {value: "high", described: []string{"CPU MHz", "high"}},
		"cpuShares":              {value: "77", with: "cpuShareLevel: custom", described: []string{"CPU MHz", "77"}},
		"memoryReservation":      {value: "3456", described: []string{"Memory MB", "3456", "none"}},
		"memoryLimit":            {value: "4567", described: []string{"Memory MB", "0", "4567"}},
		"memoryExpandable":       {value: "false", described: []string{"Memory MB", "false"}},
		"memoryShareLevel":       {value: "low", described: []string{"Memory MB", "low"}},
		"memoryShares":           {value: "88", with: "memoryShareLevel: custom", described: []string{"Memory MB", "88"}},
		"scaleDescendantsShares": {value: "scaleCpuAndMemoryShares", described: []string{"Scale shares:", "scaleCpuAndMemoryShares"}},
		"tags":                   {value: "['" + tag + "']", described: []string{"Tags:", "env/prod"}, imported: "- env/prod"},
		"customAttributes": { // Terraform leaves attributes alone, so an export does without them.
			value: "{'" + attribute + "': shop}", described: []string{"Attribute:", "team=shop"}, imported: "team: shop", exported: absent,
		},
	}

	// Each field has a Pool of its own, which starts with the defaults.
	type setting struct {
		sample
		field         reflect.StructField
		json, tf      string
		before, after *api.Pool
	}
	var settings []setting
	var before, after []any
	for field := range reflect.TypeFor[api.PoolSpecResource]().Fields() {
		s := setting{field: field}
		s.json, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		s.tf, _, _ = strings.Cut(field.Tag.Get("tf"), ",")
		if s.json == "id" {
			continue // It says which pool, and is no setting of it.
		}
		Expect(samples).To(HaveKey(s.json), "a new field needs a sample here")
		s.sample, s.before = samples[s.json], e.Pool(strings.ToLower(s.json)).ParentID(e.VC.Root(cluster0)).
			OnDelete(api.TerminationPolicyOrphan).Build()
		s.after = s.before.DeepCopy()
		Expect(yaml.Unmarshal([]byte(s.json+": "+s.value+"\n"+s.with), &s.after.Spec.Resource)).To(Succeed())
		settings, before, after = append(settings, s), append(before, s.before), append(after, s.after)
	}
	// expectLine looks in the part of an output that is about one Pool.
	expectLine := func(output, from, to, line, otherwise string) {
		GinkgoHelper()
		_, part, found := strings.Cut(output, from)
		Expect(found).To(BeTrue(), from)
		part, _, _ = strings.Cut(part, to)
		switch otherwise {
		case absent:
			Expect(part).NotTo(MatchRegexp(`(?m)^ +%s`, line))
		case "":
			Expect(part).To(MatchRegexp(`(?m)^ +%s`, line), from)
		default:
			Expect(part).To(ContainSubstring(otherwise), from)
		}
	}

	e.apply(before...)
	planned := e.plan(1, after...)
	e.apply(after...)
	exported := e.run(0, "", "export").Stdout
	for _, s := range settings {
		By(s.json)
		expectLine(planned, "/"+s.before.Name+": update", "\n\n", s.json+".* -> ", s.planned)

		valueIn := func(r *api.PoolSpecResource) []byte {
			return harness.Must(json.Marshal(reflect.ValueOf(*r).FieldByIndex(s.field.Index).Interface()))
		}
		observed := harness.Must(e.Get(s.after)()).Status.Observed
		var decoded api.PoolSpecResource
		Expect(decoded.UnmarshalAttributes(harness.Must(observed.MarshalAttributes()))).To(Succeed())
		Expect(valueIn(&decoded)).To(MatchJSON(valueIn(&s.after.Spec.Resource)), "from the manifest through vCenter to Terraform's state")

		Expect(e.run(0, "", "describe", s.after.Name).Stdout).To(haveLine(s.described...))
		expectLine(exported, `"vsphere_resource_pool" "`+s.after.Name+`"`, "\n}", s.tf+" += ", s.exported)
	}

	harness.Must(e.Kubectl("", "delete", "pools", "--all"))
	imported := e.run(0, "", "import", "--secret", secret, cluster0).Stdout
	for _, s := range settings {
		expectLine(imported, "/"+s.after.Spec.Resource.PoolName()+"\n", "\n---", s.json+": "+s.value, s.imported)
	}
})
