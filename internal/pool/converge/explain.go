package converge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// explain turns a step's failure in vCenter into a reason, the facts and the next move.
func (l *Loop) explain(ctx context.Context, step plan.Step, t task, err error) *problem.Problem {
	failure, _ := errors.AsType[*providers.Error](err)
	what := "Cannot " + t.what
	switch failure.Fault { //nolint:exhaustive // problem.From has words for the rest.
	case providers.InsufficientResources:
		return problem.New(api.ReasonInsufficientResources, "%s: %s", what, l.shortage(ctx, step, err))
	case providers.NotFound:
		reason := t.missing
		poolWent := step.ID != "" && failure.Object == step.ID
		if poolWent || reason == "" {
			// Nothing is wrong with the manifest. The next pass finds the pool gone, and deals with that.
			reason = api.ReasonUnreachable
		}
		return problem.New(reason, "%s: %v. This is retried.", what, err)
	case providers.PermissionDenied:
		if path := l.Session.Inventory().Path(failure.Object); !strings.Contains(err.Error(), path) {
			err = fmt.Errorf("%w (%s)", err, path)
		}
	case providers.Invalid:
		if step.Action == plan.AttachTag {
			return problem.New(api.ReasonTagConflict, "%s: %v. Detach any other tag of its category if that allows one, "+
				"and check that the category applies to resource pools.", what, err)
		}
	case providers.DuplicateName:
		if step.Action == plan.CreateFolder {
			return problem.New(api.ReasonFolderUnusable,
				"%s: a VM, or a folder that the account cannot see, has that name. Choose another spec.folder.", what)
		}
		if step.Action != plan.Create {
			return problem.New(api.ReasonAlreadyExists,
				"%s: another pool there has that name. Rename or remove it, or choose another name.", what)
		}
		return problem.New(api.ReasonAlreadyExists, "%s: a pool of that name has just appeared there. "+
			"To take it over, add takeoverPolicy: ByName to spec; or choose another name.", what)
	}
	return problem.From(fmt.Errorf("%s: %w", what, err))
}
