package converge

import (
	"context"
	"errors"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// The folder does not depend on the pool's settings, so its writes are independent.

// folders is never nil for a step on a folder: without it, the observer finds no folder to plan for.
func (l *Loop) folders() providers.Folders {
	folders, _ := providers.As[providers.Folders](l.Session)
	return folders
}

func (l *Loop) folderPath(id providers.ID) string {
	if folder, exists := l.folders().Folder(id); exists && l.Input.Folders.Shows(id) {
		return "the folder " + folder.Path
	}
	return "the folder " + string(id)
}

// rereadFolder never fails, so that a folder which cannot be read does not hold up the pool.
func (l *Loop) rereadFolder(step plan.Step) task {
	t := task{what: "read " + l.folderPath(step.ID)}
	t.do = func(ctx context.Context) error {
		var read plan.FolderRead
		switch err := l.folders().RereadFolder(ctx, step.ID); providers.FaultOf(err) {
		case "":
			if err != nil {
				return err
			}
		case providers.NotFound:
			read.Gone = true
		default:
			read.Failure = l.explain(ctx, step, t, err)
		}
		if l.known.FolderReads == nil {
			l.known.FolderReads = map[providers.ID]plan.FolderRead{}
		}
		l.known.FolderReads[step.ID] = read
		return nil
	}
	return t
}

func (l *Loop) createFolder(step plan.Step) task {
	return task{
		writes: true, independent: true,
		what: fmt.Sprintf("create the folder %q", providers.CleanPath(l.Pool.Spec.Folder)),
		do: func(ctx context.Context) (err error) {
			parent := step.Parent
			for _, name := range step.Names {
				if parent, err = l.folders().EnsureFolder(ctx, parent, name); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (l *Loop) setFolderPermission(step plan.Step) task {
	entry := step.Permission
	return task{
		writes: true, independent: true, missing: api.ReasonRoleNotFound,
		what: fmt.Sprintf("give '%s' the role %q on %s", entry.Principal, entry.Role.Name, l.folderPath(step.ID)),
		do: func(ctx context.Context) error {
			err := l.folders().SetFolderPermission(ctx, step.ID, entry)
			if failure, fromVCenter := errors.AsType[*providers.Error](err); fromVCenter && !failure.OutcomeUnknown {
				l.Input.Folders.DropClaim(l.Pool.Status.Folder, step)
			}
			return err
		},
	}
}

func (l *Loop) removeFolderPermission(step plan.Step) task {
	entry := step.Permission
	return task{
		writes: true, independent: true,
		what: fmt.Sprintf("take the role %q on %s from '%s'", entry.Role.Name, l.folderPath(step.ID), entry.Principal),
		do: func(ctx context.Context) error {
			return l.folders().RemoveFolderPermission(ctx, step.ID, entry.Principal, entry.Group)
		},
	}
}
