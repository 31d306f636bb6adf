package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

const maxSecretFileBytes = 4 << 20

// readSecret reads the one Secret in a file of manifests. Its errors quote nothing from the file.
func readSecret(file string, stdin io.Reader) (providers.Credentials, error) {
	if file != "-" {
		f, err := os.Open(file)
		if err != nil {
			return providers.Credentials{}, fmt.Errorf("--secret-file: %w", err)
		}
		defer f.Close()
		stdin = f
	}
	credentials, err := parseSecret(stdin)
	if err != nil {
		return credentials, fmt.Errorf("--secret-file %s: %w", file, err)
	}
	return credentials, nil
}

func parseSecret(file io.Reader) (providers.Credentials, error) {
	content, err := io.ReadAll(io.LimitReader(text.NewReader(file), maxSecretFileBytes+1))
	if err != nil {
		return providers.Credentials{}, err
	}
	if len(content) > maxSecretFileBytes {
		return providers.Credentials{}, fmt.Errorf("it is larger than the limit of %d MiB", maxSecretFileBytes>>20)
	}
	secrets, err := findSecrets(content)
	if err != nil {
		return providers.Credentials{}, err
	}
	if len(secrets) != 1 {
		return providers.Credentials{}, fmt.Errorf("it must hold one manifest with `kind: Secret`, and holds %d", len(secrets))
	}
	data, err := secretData(secrets[0])
	if err != nil {
		return providers.Credentials{}, err
	}
	return connect.ParseSecret(data)
}

var lineOfError = regexp.MustCompile(`^[^\n]*?yaml: (line \d+):`)

// findSecrets gives each Secret as JSON, also those in a List.
func findSecrets(content []byte) (secrets []json.RawMessage, _ error) {
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(content), 4096)
	for {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return secrets, nil
		}
		// The parser's own message can quote a password that begins with a character special to YAML.
		if err != nil {
			if line := lineOfError.FindStringSubmatch(err.Error()); line != nil {
				return nil, fmt.Errorf("it is not valid YAML near %s; check the quotes, and indent with plain spaces",
					line[1])
			}
			return nil, errors.New("it is not valid YAML or JSON; it must be UTF-8, hold only manifests, and have the password in quotes")
		}
		secrets = append(secrets, secretsIn(document)...)
	}
}

func secretsIn(document json.RawMessage) (secrets []json.RawMessage) {
	var object struct {
		Kind  string            `json:"kind"`
		Items []json.RawMessage `json:"items"`
	}
	if json.Unmarshal(document, &object) != nil {
		return nil
	}
	if object.Kind == "Secret" {
		return []json.RawMessage{document}
	}
	for _, item := range object.Items {
		secrets = append(secrets, secretsIn(item)...)
	}
	return secrets
}

// secretData merges data and stringData as the API server does. Like it, it refuses a value
// that YAML took for a number: 0123 would become 83, and a wrong password counts toward a lockout.
func secretData(manifest json.RawMessage) (map[string][]byte, error) {
	var secret struct {
		Data       map[string]json.RawMessage `json:"data"`
		StringData map[string]json.RawMessage `json:"stringData"`
	}
	if json.Unmarshal(manifest, &secret) != nil {
		return nil, errors.New("data and stringData must each be a map of keys to values")
	}
	data := map[string][]byte{}
	for key, encoded := range secret.Data {
		var value []byte
		if json.Unmarshal(encoded, &value) != nil {
			return nil, fmt.Errorf("key %q under data is not base64; plain text goes under stringData", key)
		}
		data[key] = value
	}
	for key, quoted := range secret.StringData {
		var value string
		if json.Unmarshal(quoted, &value) != nil {
			return nil, fmt.Errorf("key %q under stringData must be text; put the value in quotes", key)
		}
		data[key] = []byte(value)
	}
	return data, nil
}
