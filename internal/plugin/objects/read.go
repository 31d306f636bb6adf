// Package objects reads Kubernetes objects from files as people save them, and shows the cluster as it
// would be once they are applied.
package objects

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/text"
)

// MaxSize is the most that one file may hold, in bytes.
const MaxSize = 64 << 20

// Read gives the objects in files and folders, in order. "-" is stdin. Of a folder it reads
// the .yaml, .yml and .json files, and those of the folders inside if recursive is set.
func Read(paths []string, recursive bool, stdin io.Reader) ([]Document, error) {
	return ReadWith(Parse, paths, recursive, stdin)
}

// ReadWith is Read with another parser.
func ReadWith(parse Parser, paths []string, recursive bool, stdin io.Reader) ([]Document, error) {
	var documents []Document
	for _, path := range paths {
		files, err := expand(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := ReadFile(file, stdin)
			if err != nil {
				return nil, err
			}
			found, err := parse(SourceName(file), data)
			if err != nil {
				return nil, err
			}
			documents = append(documents, found...)
		}
	}
	return documents, nil
}

// ReadFile gives one file, or stdin for "-", as UTF-8.
func ReadFile(path string, stdin io.Reader) ([]byte, error) {
	file, err := Open(path, stdin)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	limited := &io.LimitedReader{R: file, N: MaxSize + 1}
	data, err := io.ReadAll(text.NewReader(limited))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", SourceName(path), err)
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("%s is over %d MiB; split it", SourceName(path), MaxSize>>20)
	}
	return data, nil
}

// Open opens a file, or stdin for "-".
func Open(path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == "-" {
		if file, ok := stdin.(*os.File); ok {
			return file, nil // a reader can ask a redirected file for its size
		}
		return io.NopCloser(stdin), nil
	}
	return os.Open(path)
}

// SourceName is what messages call a path.
func SourceName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func expand(path string, recursive bool) ([]string, error) {
	if path == "-" {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; give a file, a folder, or - for standard input", path)
	} else if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (!recursive || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && isManifest(entry.Name()):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file; -R also reads the folders inside it", path)
	}
	return files, err
}

// isManifest leaves out hidden files, which are those of editors and other tools.
func isManifest(name string) bool {
	return !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}
