package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// Choice is a flag with a few allowed values, in any letter case.
type Choice struct {
	Value   string
	allowed []string
}

// AddChoice adds such a flag, with its completion. The first value is the default.
func AddChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *Choice {
	c := &Choice{Value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *Choice) String() string { return c.Value }

// Type implements pflag.Value.
func (c *Choice) Type() string { return "string" }

// Set implements pflag.Value.
func (c *Choice) Set(value string) error {
	i := slices.IndexFunc(c.allowed, func(a string) bool { return strings.EqualFold(a, value) })
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	c.Value = c.allowed[i]
	return nil
}

// Output is the flag -o.
type Output struct{ *Choice }

// AddOutput adds -o. The first format is the default.
func AddOutput(cmd *cobra.Command, formats ...string) Output {
	return Output{AddChoice(cmd, "output", "o", "Output format", formats...)}
}

// Print writes the value for -o json or yaml, and calls text for any other format.
func (o Output) Print(out *term.Printer, value any, text func()) error {
	switch o.Value {
	case "json":
		return out.JSON(value)
	case "yaml":
		return out.YAML(value)
	default:
		text()
		return out.Err()
	}
}

// Files is the flags -f and -R.
type Files struct {
	Paths     []string
	recursive bool
}

// AddFiles adds -f and -R.
func AddFiles(cmd *cobra.Command) *Files {
	f := &Files{}
	cmd.Flags().StringSliceVarP(&f.Paths, "filename", "f", nil, "A file or folder of manifests, or - for standard input")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Also read the folders inside a folder")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	return f
}

// Read gives the objects in the files.
func (f *Files) Read(e *Env) ([]objects.Document, error) {
	return f.ReadWith(objects.Parse, e)
}

// ReadWith is Read with another parser.
func (f *Files) ReadWith(parse objects.Parser, e *Env) ([]objects.Document, error) {
	return objects.ReadWith(parse, f.Paths, f.recursive, e.In)
}

// Load puts the objects that bear on pools into e.Objects, as they are written, and gives them.
func (f *Files) Load(e *Env) ([]client.Object, error) {
	documents, err := f.Read(e)
	if err != nil {
		return nil, err
	}
	namespace, _, err := e.Namespace()
	if err != nil {
		return nil, err
	}
	return e.Objects.Load(documents, namespace)
}

// Scope is the flag -A, beside -n.
type Scope struct{ All bool }

// AddScope adds -A.
func AddScope(cmd *cobra.Command) *Scope {
	s := &Scope{}
	cmd.Flags().BoolVarP(&s.All, "all-namespaces", "A", false, "Look in every namespace")
	return s
}

// Namespace is the one to list, and empty for all.
func (s *Scope) Namespace(e *Env) (string, error) {
	if s.All {
		return "", nil
	}
	namespace, _, err := e.Namespace()
	return namespace, err
}
