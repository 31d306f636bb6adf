package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// DecodeJSON reads one JSON object into a struct. Keys match in any letter case and unknown keys
// are ignored. The data may hold credentials, so an error names a key or an offset and never any
// part of a value.
func DecodeJSON[T any](data []byte, into *T) error {
	data, err := Decode(data)
	if err != nil {
		return errors.New("not text: save it as UTF-8")
	}
	switch string(bytes.TrimSpace(data)) {
	case "", "null":
		return errors.New("empty: expected a JSON object")
	}
	return DescribeJSONError(json.Unmarshal(data, into))
}

// DescribeJSONError rewords an error of encoding/json, whose own messages quote the input.
func DescribeJSONError(err error) error {
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax):
		return fmt.Errorf(`not valid JSON at byte %d: check quotes, commas and braces, and write a backslash as \\`, syntax.Offset)
	case errors.As(err, &mismatch) && mismatch.Field != "":
		return fmt.Errorf("key %q must be %s", mismatch.Field, expected(mismatch.Type))
	default:
		return errors.New("not a JSON object")
	}
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string in double quotes"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

// Bool is a JSON boolean that may also be written in quotes. "" and null leave it as it is.
type Bool bool

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bool) UnmarshalJSON(data []byte) error {
	return parseScalar(data, b, func(s string) (Bool, error) {
		v, err := strconv.ParseBool(strings.ToLower(s))
		return Bool(v), err
	})
}

// Int is a JSON integer that may also be written in quotes. "" and null leave it as it is.
type Int int64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Int) UnmarshalJSON(data []byte) error {
	return parseScalar(data, i, func(s string) (Int, error) {
		v, err := strconv.ParseInt(s, 10, 64)
		return Int(v), err
	})
}

func parseScalar[T any](data []byte, into *T, parse func(string) (T, error)) error {
	s := strings.TrimSpace(strings.Trim(string(data), `"`))
	if s == "" || s == "null" {
		return nil
	}
	v, err := parse(s)
	if err != nil {
		// encoding/json adds the key to this type of error.
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[T]()}
	}
	*into = v
	return nil
}
