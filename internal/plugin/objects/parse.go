package objects

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"

	"github.com/poolwright/poolwright/internal/text"
)

// Document is one object, and the file that it came from.
type Document struct {
	Source string
	*unstructured.Unstructured
}

// Decode fills a typed object. A field that the type lacks is an error.
func (d Document) Decode(into runtime.Object) error {
	data, err := d.MarshalJSON()
	if err == nil {
		var unknown []error
		unknown, err = strictjson.UnmarshalStrict(data, into)
		err = errors.Join(append(unknown, err)...)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Type.Kind() == reflect.String {
		err = fmt.Errorf("%s must be text; put the value in quotes", mismatch.Field)
	} else if ok {
		err = text.DescribeJSONError(mismatch)
	}
	if err != nil {
		return fmt.Errorf("%s: %s %q: %w", d.Source, d.GetKind(), d.GetName(), err)
	}
	return nil
}

// Parse splits YAML or JSON into objects as kubectl does. It skips empty documents and opens Lists.
func Parse(source string, data []byte) ([]Document, error) {
	if err := checkLines(data); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if !yaml.IsJSONBuffer(data) {
		if err := checkYAML(data); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	var documents []Document
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for n := 1; ; n++ {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var value any
		if err == nil && len(raw) > 0 {
			err = kjson.Unmarshal(raw, &value)
		}
		if err == nil {
			documents, err = collect(documents, source, value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", source, n, err)
		}
	}
}

// checkLines refuses what kubectl would misread. To mend it here would be to preview something that cannot be applied.
func checkLines(data []byte) error {
	n := 0
	for line := range bytes.Lines(data) {
		switch n++; {
		case !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0:
			return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", n)
		case bytes.Contains(bytes.TrimRight(line, "\r\n"), []byte("\r---")):
			return fmt.Errorf("line %d ends in a bare carriage return; save the file with LF or CRLF line ends", n)
		case bytes.HasPrefix(line, []byte("\ufeff")):
			return fmt.Errorf("line %d begins with a byte order mark, as when files are joined; remove it, or give each file its own -f", n)
		}
	}
	return nil
}

// checkYAML finds faults by their line in the file. One that kubectl's parser lets pass is a key
// given twice: without a "---" between two objects, the first would silently be lost.
func checkYAML(data []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(data))
	for {
		var value any
		err := decoder.Decode(&value)
		if twice, ok := errors.AsType[*yamlv3.TypeError](err); ok {
			return fmt.Errorf("%s; give each key once, and put --- between objects", twice.Errors[0])
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("not valid YAML: %s; check the quotes, and use only plain spaces to indent and after a colon",
				strings.TrimPrefix(err.Error(), "yaml: "))
		}
	}
}

func collect(documents []Document, source string, value any) ([]Document, error) {
	if value == nil {
		return documents, nil
	}
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	if object.GetKind() == "" || object.GetAPIVersion() == "" {
		return nil, errors.New("not a Kubernetes object: it needs apiVersion and kind")
	}
	items, listed := fields["items"]
	if !listed || !strings.HasSuffix(object.GetKind(), "List") {
		return append(documents, Document{source, object}), nil
	}
	list, ok := items.([]any)
	if !ok && items != nil {
		return nil, errors.New("items must be a list")
	}
	for i, item := range list {
		var err error
		if documents, err = collect(documents, source, item); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return documents, nil
}
