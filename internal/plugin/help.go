package plugin

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// everydayFlags are the global flags that each command's help shows. kubectl has twenty more, which would bury its own.
var everydayFlags = []string{"namespace", "context", "operator-namespace"}

// shortenHelp moves the other global flags from the help of root and its commands to the command `options`, as kubectl does.
// They are hidden only while help is printed, so that completion still offers them.
func shortenHelp(root *cobra.Command) {
	global, usage := root.PersistentFlags(), root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		global.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(everydayFlags, flag.Name) })
		if err := usage(cmd); err != nil {
			return err
		}
		cmd.Println("\nUse \"kubectl pool options\" for kubectl's other flags, which every command takes.")
		return nil
	})
	root.AddCommand(&cobra.Command{
		Use:   "options",
		Short: "List the flags that every command takes",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Print(global.FlagUsages()) },
	})
}
