// Poolwright is a Kubernetes operator that keeps vSphere resource pools as their Pools say.
package main

import (
	"os"

	"github.com/poolwright/poolwright/internal/buildinfo"
	"github.com/poolwright/poolwright/internal/operator"
	"github.com/poolwright/poolwright/providers/vsphere"
)

// version is set at link time.
var version string

func main() { os.Exit(operator.Main(os.Args[1:], buildinfo.Version(version), vsphere.Open)) }
