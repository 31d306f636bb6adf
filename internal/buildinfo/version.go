// Package buildinfo tells a program its own version.
package buildinfo

import "runtime/debug"

// Version is the one that was linked in, or else the one that go install or go build recorded, or else "dev".
func Version(linked string) string {
	if linked != "" {
		return linked
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
