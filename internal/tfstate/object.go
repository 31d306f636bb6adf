package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

var errNotObject = errors.New("not a JSON object")

// object is a JSON object whose members keep their order and their spelling, so that
// what we do not understand is written back as it was read.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o object) get(key string) json.RawMessage {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o *object) set(key string, value json.RawMessage) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
		return
	}
	*o = append(*o, member{key, value})
}

func (o *object) remove(key string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
}

// decode reads one object, and shows each member to check as soon as it has arrived.
func (o *object) decode(in *json.Decoder, check func(member) error) error {
	if open, err := in.Token(); err != nil {
		return err
	} else if open != json.Delim('{') {
		return errNotObject
	}
	for in.More() {
		token, err := in.Token()
		if err != nil {
			return err
		}
		var m member
		m.key, _ = token.(string)
		if err := in.Decode(&m.value); err != nil {
			return err
		}
		if err := check(m); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	_, err := in.Token()
	return err
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *object) UnmarshalJSON(data []byte) error {
	return o.decode(json.NewDecoder(bytes.NewReader(data)), func(member) error { return nil })
}

func (o object) raw() json.RawMessage {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(quote(m.key), []byte(":"), m.value)
	}
	return enclose("{", members, "}")
}

func enclose(opening string, items [][]byte, closing string) json.RawMessage {
	return slices.Concat([]byte(opening), bytes.Join(items, []byte(",")), []byte(closing))
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s) // every string has a JSON form
	return quoted
}
