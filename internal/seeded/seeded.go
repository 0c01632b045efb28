// Package seeded runs the tests' properties so that they give the same result each time.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property with a fixed seed, unless -rapid.seed names another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
