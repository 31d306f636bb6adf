package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/poolwright/poolwright/providers"
)

type status string

const (
	passed  status = "pass"
	failed  status = "fail"
	skipped status = "skipped"
)

// report is what `-o json` prints. People attach it to bugs, so it holds only this package's own
// sentences, numbers and vSphere's fixed words: nothing that was typed, and no message of the server.
type report struct {
	Version     string `json:"version"`
	Product     string `json:"product"`
	Passed      bool   `json:"passed"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// Checks are what Poolwright relies on. Questions are what VMware's reference leaves open.
	Checks          []result `json:"checks"`
	Questions       []result `json:"questions"`
	AddedAttributes []string `json:"addedAttributes,omitempty"`
}

type result struct {
	Name      string          `json:"name"`
	Status    status          `json:"status"`
	Detail    string          `json:"detail"`
	Fault     providers.Fault `json:"fault,omitempty"`
	Privilege string          `json:"privilege,omitempty"`
	// cause can name things, so it goes to the terminal only.
	cause error
}

func pass(format string, args ...any) result {
	return result{Status: passed, Detail: fmt.Sprintf(format, args...)}
}

func skip(format string, args ...any) result {
	return result{Status: skipped, Detail: fmt.Sprintf(format, args...)}
}

func fail(format string, args ...any) result {
	return result{Status: failed, Detail: fmt.Sprintf(format, args...)}
}

// failure is for a call that went wrong. The attempt completes "could not ...".
func failure(attempt string, err error) result {
	if errors.Is(err, errInterrupted) {
		return skip("interrupted")
	}
	return fail("could not %s", attempt).because(err)
}

func (r result) because(err error) result {
	r.cause = err
	if typed, ok := errors.AsType[*providers.Error](err); ok {
		r.Fault, r.Privilege = typed.Fault, typed.Privilege
	}
	return r
}

func (r result) print(w io.Writer) {
	line := r.Detail
	if r.cause != nil {
		line += ": " + printable(r.cause.Error())
	}
	printf(w, "%-8s %-22s %s\n", r.Status, r.Name, line)
}

func (r *report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// printable keeps text from the server from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}
