package cli

import "fmt"

// ExitCode is the error that ends a command which has already said all there is to say.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// LikeDiff is the annotation of a command whose exit code 1 means that it found something, so that it fails with 2.
const LikeDiff = "like-diff"
