package text

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestEncodings(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":     "é{",
		"UTF-8 BOM": "\xef\xbb\xbfé{",
		"UTF-16LE":  "\xff\xfe\xe9\x00{\x00",
		"UTF-16BE":  "\xfe\xff\x00\xe9\x00{",
	} {
		if got, err := Decode([]byte(saved)); err != nil || string(got) != "é{" {
			t.Errorf("%s: Decode = %q, %v", name, got, err)
		}
		if got, err := io.ReadAll(NewReader(bytes.NewBufferString(saved))); err != nil || string(got) != "é{" {
			t.Errorf("%s: NewReader = %q, %v", name, got, err)
		}
	}
}

type settings struct {
	Password string `json:"password"`
	Insecure Bool   `json:"insecure"`
	Timeout  Int    `json:"timeout"`
}

func TestDecodeJSONAsPeopleTypeIt(t *testing.T) {
	for _, typed := range []string{
		`{"password":"p","insecure":true,"timeout":10}`,
		"\xef\xbb\xbf{\r\n\"Password\":\"p\",\"INSECURE\":\"True\",\"timeout\":\" 10\",\"other\":[1]}\r\n",
	} {
		var got settings
		if err := DecodeJSON([]byte(typed), &got); err != nil || got != (settings{"p", true, 10}) {
			t.Errorf("%q: got %+v, %v", typed, got, err)
		}
	}
}

func TestDecodeJSONErrorsHoldNoValue(t *testing.T) {
	for typed, want := range map[string]string{
		`{"password":777}`:   `key "password" must be a string`,
		`{"insecure":"777"}`: `key "insecure" must be true or false`,
		`{"timeout":777.5}`:  `key "timeout" must be a whole number`,
		`{"password":"a\7"}`: "not valid JSON at byte 16",
		`777`:                "not a JSON object",
		" \n":                "empty",
	} {
		err := DecodeJSON([]byte(typed), &settings{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "7") {
			t.Errorf("%s: got %v, want %s", typed, err, want)
		}
	}
}
