package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// The limits of a dump. The largest file of a real one, a host's, is about 2 MB.
const (
	maxDumpFiles     = 200_000
	maxDumpFileBytes = 64 * megabyte
)

// dump is what the simulator keeps of a folder that `govc object.save` wrote.
type dump struct {
	content types.ServiceContent
	// objects are in the order of their files.
	objects []*recordedObject
	byRef   map[Ref]*recordedObject
}

// recordedObject is one file of a dump.
type recordedObject struct {
	object mo.Reference // vcsim's, with the kept properties only
	file   string
	// unreadable are the kept properties that the server answered with a fault.
	unreadable []types.MissingProperty
}

// entity returns nil for a manager.
func (o *recordedObject) entity() *mo.ManagedEntity {
	if e, ok := o.object.(mo.Entity); ok {
		return e.Entity()
	}
	return nil
}

func readDump(dir string) (*dump, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the dump: %w", err)
	}
	if len(entries) > maxDumpFiles {
		return nil, fmt.Errorf("%s holds %d files, and a dump may have at most %d", dir, len(entries), maxDumpFiles)
	}
	d := &dump{byRef: map[Ref]*recordedObject{}}
	for _, entry := range entries {
		// Subfolders hold replies to methods. Hidden files are what editors and macOS leave beside the real ones.
		if entry.IsDir() || filepath.Ext(entry.Name()) != ".xml" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		if err := d.add(file); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	instance := d.byRef[vim25.ServiceInstance]
	if instance == nil {
		return nil, fmt.Errorf("%s is not a whole dump: it has no ServiceInstance file. "+
			"Make one with `govc object.save -d DIR`, and give that command no inventory path", dir)
	}
	d.content = instance.object.(*mo.ServiceInstance).Content
	if root := d.content.RootFolder; root.Type != "Folder" || d.byRef[root] == nil {
		return nil, fmt.Errorf("%s is not a whole dump: it has no file for the root folder %q", dir, root.Value)
	}
	return d, nil
}

func (d *dump) add(file string) error {
	content, err := decodeFile(file)
	if err != nil {
		return err
	}
	if _, kept := keptTypes[content.Obj.Type]; !kept {
		return nil
	}
	if other := d.byRef[content.Obj]; other != nil {
		return fmt.Errorf("%s is in %s too, so two dumps are mixed here. Save into a new folder", content.Obj, filepath.Base(other.file))
	}
	object, err := keep(content)
	if err != nil {
		return err
	}
	object.file = file
	d.objects, d.byRef[content.Obj] = append(d.objects, object), object
	return nil
}

func decodeFile(file string) (content types.ObjectContent, err error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return content, err
	case !info.Mode().IsRegular():
		return content, errors.New("not a regular file")
	case info.Size() > maxDumpFileBytes:
		return content, fmt.Errorf("larger than the limit of %d MB", maxDumpFileBytes/megabyte)
	}
	f, err := os.Open(file)
	if err != nil {
		return content, err
	}
	defer f.Close()
	// govmomi's decoder panics on a value whose declared type does not fit its place.
	defer recoverAs(&err)
	decoder := xml.NewDecoder(f)
	decoder.TypeFunc = types.TypeFunc()
	if err := decoder.Decode(&content); err != nil {
		return content, fmt.Errorf("not as `govc object.save` writes it: %w", err)
	}
	if content.Obj.Type == "" || content.Obj.Value == "" {
		return content, errors.New("not as `govc object.save` writes it: it names no object")
	}
	return content, nil
}

func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a value has the wrong type: %v", cause)
	}
}

// Save writes the inventory into a folder as `govc object.save` would, for Options.From to load.
func (v *VCenter) Save(dir string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	refs := append([]Ref{vim25.ServiceInstance}, mo.References(v.content)...)
	refs = append(refs, v.viewContents(&session{}, &mo.ContainerView{Container: v.content.RootFolder, Recursive: true})...)
	for i, ref := range refs {
		if _, kept := keptTypes[ref.Type]; !kept {
			continue
		}
		content := types.ObjectContent{Obj: ref}
		for _, name := range keptTops(ref.Type) {
			if missing, unreadable := v.missing(ref, name); unreadable {
				content.MissingSet = append(content.MissingSet, missing)
			} else if value := v.property(nil, ref, name); value != nil {
				content.PropSet = append(content.PropSet, types.DynamicProperty{Name: name, Val: value})
			}
		}
		text, err := xml.MarshalIndent(content, "", "  ")
		if err != nil {
			return fmt.Errorf("encode %s: %w", ref, err)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d-%s.xml", i, ref.Encode())), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
