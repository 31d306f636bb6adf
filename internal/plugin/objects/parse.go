package objects

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = text.DescribeJSONError(mismatch)
		if mismatch.Type.Kind() == reflect.String {
			err = fmt.Errorf("%s must be text; put the value in quotes", mismatch.Field)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %s %q: %w", d.Source, d.GetKind(), d.GetName(), err)
	}
	return nil
}

// Parser turns the bytes of a file into objects.
type Parser func(source string, data []byte) ([]Document, error)

// Parse splits YAML or JSON into objects as kubectl does. It skips empty documents and opens Lists.
func Parse(source string, data []byte) ([]Document, error) {
	return ParserOf(metav1.TypeMeta{})(source, data)
}

// ParserOf is Parse for a format in which a document may leave out its apiVersion and kind, and then has these.
func ParserOf(implied metav1.TypeMeta) Parser {
	return func(source string, data []byte) ([]Document, error) {
		values, err := split(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		var documents []Document
		for i, v := range values {
			fields, ok := v.content.(map[string]any)
			if ok && implied.Kind != "" {
				fields["apiVersion"], fields["kind"] = orElse(fields["apiVersion"], implied.APIVersion), orElse(fields["kind"],
					implied.Kind)
			}
			found, err := collect(nil, source, v.content)
			if err != nil {
				return nil, fmt.Errorf("%s: document %d: %w", source, i+1, err)
			}
			for _, d := range found {
				if err := checkMistakes(d, v.doubt); err != nil {
					return nil, fmt.Errorf("%s: %s %q: %w", source, d.GetKind(), d.GetName(), err)
				}
			}
			documents = append(documents, found...)
		}
		return documents, nil
	}
}

func orElse(given any, implied string) any {
	if given == nil || given == "" {
		return implied
	}
	return given
}

func checkMistakes(d Document, doubt error) error {
	if Ours(d) {
		return cmp.Or(doubt, checkAmounts(d))
	}
	return checkAPIVersion(d)
}

func collect(documents []Document, source string, content any) ([]Document, error) {
	if content == nil {
		return documents, nil
	}
	fields, _ := content.(map[string]any)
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
