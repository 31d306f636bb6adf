package health

import (
	"os"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	core "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

type health struct{ status, message string }

// loadScript gives the kind's check from the patch that users apply. It runs
// with the base functions and no library.
func loadScript(crd apiextensions.CustomResourceDefinition) func(*unstructured.Unstructured) health {
	var patch core.ConfigMap
	Expect(yaml.UnmarshalStrict(must(os.ReadFile(root+"/config/argocd/argocd-cm.yaml")), &patch)).To(Succeed())
	script := patch.Data["resource.customizations.health."+crd.Spec.Group+"_"+crd.Spec.Names.Kind]
	Expect(script).NotTo(BeEmpty(), "%s has no health check: run make generate", crd.Spec.Names.Kind)

	return func(object *unstructured.Unstructured) health {
		vm := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer vm.Close()
		vm.Pop(lua.OpenBase(vm))
		vm.SetGlobal("obj", toLua(vm, object.Object))
		Expect(vm.DoString(script)).To(Succeed())
		result := vm.CheckTable(-1)
		return health{result.RawGetString("status").String(), result.RawGetString("message").String()}
	}
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
	default:
		Expect(value).To(BeNil(), "toLua lacks a case for this type")
		return lua.LNil
	}
	return table
}
