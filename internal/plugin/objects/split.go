package objects

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
)

// Aliases may blow a file up to this many times its size, plus the allowance, and never past MaxSize.
const (
	maxExpansion       = 10
	expansionAllowance = 1 << 20
)

// value is one document of a file, as kubectl would read it.
type value struct {
	content any
	// doubt is set if the document holds something that is right in some kinds, and a mistake in ours.
	doubt error
}

// split reads a file's documents with kubectl's own libraries. It refuses what kubectl would silently misread:
// to mend that here would be to preview something other than what gets applied.
func split(data []byte) ([]value, error) {
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, data); err != nil {
		return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", lines(data[:valid])+1)
	}
	var stream []json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		switch err := decoder.Decode(&raw); {
		case err == nil:
			stream = append(stream, raw)
		case errors.Is(err, io.EOF):
			return splitJSON(stream)
		case len(stream) > 1: // kubectl, too, gives YAML a try only until it has read two JSON objects
			return nil, fmt.Errorf("document %d is not valid JSON: %w", len(stream)+1, err)
		default:
			return splitYAML(data)
		}
	}
}

func splitJSON(stream []json.RawMessage) ([]value, error) {
	values := make([]value, len(stream))
	for i, raw := range stream {
		repeated, err := strictjson.UnmarshalStrict(raw, &values[i].content, strictjson.DisallowDuplicateFields)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		if len(repeated) > 0 {
			return nil, fmt.Errorf("document %d: %w; give each key once", i+1, repeated[0])
		}
	}
	return values, nil
}

func splitYAML(data []byte) ([]value, error) {
	var values []value
	checker := yamlChecker{limit: min(MaxSize, maxExpansion*len(data)+expansionAllowance)}
	for reader := kyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil { // Its words would quote the line, which may be a whole Secret.
			return nil, fmt.Errorf("the first --- after line %d has text after it, or ends in a bare carriage return; "+
				"put it on a line of its own, and save the file with LF or CRLF line ends", checker.linesBefore)
		}
		if err := checker.check(document); err != nil {
			return nil, err
		}
		read := value{doubt: checker.doubt}
		if err := kyaml.Unmarshal(document, &read.content); err != nil {
			return nil, fmt.Errorf("document %d: %w", len(values)+1, err)
		}
		values = append(values, read)
		checker.linesBefore += lines(document) + 1 // the reader drops the --- that ends a document
	}
}

func lines(data []byte) int { return bytes.Count(data, []byte("\n")) }

// yamlChecker looks at the documents of one file in turn. It works on the parser's tree, in which
// an alias is a pointer, so its cost is in step with the file's size whatever that expands to.
type yamlChecker struct {
	// linesBefore is the number of lines above the present document.
	linesBefore int
	// size is what the file so far comes to with its aliases written out, in bytes.
	size, limit int
	// anchored has that size for each node with an anchor, once the node has ended.
	anchored map[*yaml.Node]int
	doubt    error
}

func (c *yamlChecker) check(document []byte) error {
	c.anchored, c.doubt = map[*yaml.Node]int{}, nil
	decoder := yaml.NewDecoder(bytes.NewReader(document))
	for first := true; ; first = false {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return c.describeSyntaxError(err, document)
		case first:
			if err := c.walk(&root); err != nil {
				return err
			}
		case root.Content[0].Tag != "!!null":
			return c.errorAt(root.Line, "kubectl would not see the document that begins here, as it does not take a bare carriage return "+
				"for a line end; save the file with LF or CRLF line ends")
		}
	}
}

func (c *yamlChecker) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", c.linesBefore+line, fmt.Sprintf(format, args...))
}

const (
	byteOrderMark = "\ufeff"
	markAdvice    = "begins with a byte order mark, as when files are joined; remove it, or give each file its own -f"
)

func (c *yamlChecker) describeSyntaxError(err error, document []byte) error {
	// The parser's words would not lead anyone to a character that no editor shows.
	if before, _, found := bytes.Cut(document, []byte("\n"+byteOrderMark)); found {
		return fmt.Errorf("line %d %s", c.linesBefore+lines(before)+2, markAdvice)
	}
	// The parser counts lines from the document's start, and names none for the first.
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return fmt.Errorf("not valid YAML: %w", c.errorAt(line,
		"%s; check the quotes, and use only plain spaces to indent and after a colon; put --- between objects, "+
			"and remove any // comment or ``` fence", cause))
}

// octal matches a number that YAML reads as another than it looks: 01024 is 532.
var octal = regexp.MustCompile(`^[-+]?0+[1-7][0-7]+$`)

func (c *yamlChecker) walk(node *yaml.Node) error {
	const punctuation = 2
	start := c.size
	c.size += len(node.Value) + punctuation
	switch {
	case node.Kind == yaml.AliasNode:
		size, ended := c.anchored[node.Alias]
		if !ended {
			return c.errorAt(node.Line, "the alias *%s is inside its own anchor; remove it", node.Value)
		}
		c.size += size
		if c.size > c.limit {
			return c.errorAt(node.Line, "with its aliases written out the file passes %d bytes; the limit is %d times its size "+
				"plus %d MiB, and %d MiB at most", c.limit, maxExpansion, expansionAllowance>>20, MaxSize>>20)
		}
	case node.Kind == yaml.MappingNode:
		if err := c.checkKeys(node); err != nil {
			return err
		}
	case c.doubt == nil && node.Tag == "!!int" && octal.MatchString(node.Value):
		c.doubt = c.errorAt(node.Line, "kubectl would read %s as an octal number; leave out the leading zero, or put text in quotes",
			node.Value)
	}
	for _, child := range node.Content {
		if err := c.walk(child); err != nil {
			return err
		}
	}
	if node.Anchor != "" {
		c.anchored[node] = c.size - start
	}
	return nil
}

// checkKeys finds the first key that is given twice. kubectl keeps the later value, so without
// a --- between two objects the first would be lost.
func (c *yamlChecker) checkKeys(mapping *yaml.Node) error {
	seen := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		name := key.Value
		if key.Kind == yaml.AliasNode {
			name = key.Alias.Value
		}
		if strings.HasPrefix(name, byteOrderMark) {
			return fmt.Errorf("line %d %s", c.linesBefore+key.Line, markAdvice)
		}
		if first, repeated := seen[name]; repeated {
			return c.errorAt(key.Line, "mapping key %.100q already defined at line %d; give each key once, and put --- between objects",
				name, c.linesBefore+first)
		}
		seen[name] = key.Line
	}
	return nil
}
