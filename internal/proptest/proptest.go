// Package proptest makes a package's property tests try the same cases on every run. Only tests import it.
package proptest

import (
	"errors"
	"flag"
	"log"
	"strconv"
	"testing"

	_ "pgregory.net/rapid" // It defines the flags.
)

// Main is a TestMain that tries each property on so many cases from a fixed seed.
// -rapid.seed and -rapid.checks override both, as the command line is read afterwards.
func Main(m *testing.M, cases int) {
	// The seed repeats a failure, so no file need record it.
	err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", strconv.Itoa(cases)), flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}
