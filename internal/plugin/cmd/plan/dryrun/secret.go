package dryrun

import (
	"errors"
	"fmt"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/providers"
)

// Plans run on pull requests, whose authors must learn nothing of a stored Secret.

// withoutValues replaces the server's refusal of a Secret, which may quote the patch.
func withoutValues(d objects.Document, status *apierrors.StatusError) error {
	if d.GetKind() != "Secret" || apierrors.IsNotFound(status) {
		return status
	}
	if _, err := objects.Typed(d); err != nil {
		return err
	}
	return fmt.Errorf("the API server refuses it (%s); kubectl apply --dry-run=server says why", status.Status().Reason)
}

// keepPasswordHome refuses a file that would have the stored password sent somewhere new.
func keepPasswordHome(file, live, applied *unstructured.Unstructured) error {
	was, will := credentialsOf(live), credentialsOf(applied)
	was.User, was.Password, was.Timeout = will.User, will.Password, will.Timeout
	if will.Password == "" || was == will || credentialsOf(file).Password == will.Password {
		return nil
	}
	return errors.New("this changes the server or its certificate but keeps the stored password, which a plan does not send " +
		"anywhere new; " +
		"apply the Secret first, or give all of it in the file")
}

// credentialsOf gives none for anything but a whole Secret for vCenter.
func credentialsOf(obj *unstructured.Unstructured) providers.Credentials {
	typed, _ := objects.Typed(objects.Document{Unstructured: obj})
	if secret, ok := typed.(*core.Secret); ok {
		if credentials, err := connect.ParseSecret(secret.Data); err == nil {
			return credentials
		}
	}
	return providers.Credentials{}
}
