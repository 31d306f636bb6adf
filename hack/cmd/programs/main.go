// Command programs installs one set of outside programs and prints their folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/poolwright/poolwright/hack/conda"
)

func main() {
	log.SetFlags(0)
	for _, set := range []conda.Set{conda.ControlPlane, conda.OldControlPlane, conda.Integrations, conda.Lint, conda.Release} {
		if len(os.Args) != 2 || os.Args[1] != set.Name {
			continue
		}
		bin, err := set.Install(context.Background(), os.Stderr)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(bin)
		return
	}
	log.Fatal("usage: programs control-plane|old-control-plane|integrations|lint|release")
}
