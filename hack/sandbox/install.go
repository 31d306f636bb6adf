package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installed is config/default, but for what only a kubelet could run.
var installed = []string{"config/default/namespace.yaml", "config/crd/*.yaml", "config/rbac/*.yaml", "config/webhook/*.yaml"}

// Install puts in the CRDs, RBAC and webhook of the source tree at root, over any that are there.
func (s *Sandbox) Install(ctx context.Context, root string) error {
	s.say("Installing the CRDs, RBAC and webhook from config/")
	for _, pattern := range installed {
		files, err := fs.Glob(os.DirFS(root), pattern)
		if err != nil {
			return err
		}
		for _, file := range files {
			if filepath.Base(file) == "kustomization.yaml" {
				continue
			}
			if err := s.applyAll(ctx, filepath.Join(root, file)); err != nil {
				return fmt.Errorf("install %s: %w", file, err)
			}
		}
	}
	if err := s.WaitForCRDs(ctx); err != nil {
		return err
	}
	return s.RouteWebhook(ctx)
}

func (s *Sandbox) applyAll(ctx context.Context, file string) error {
	manifest, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		err := s.Client.Create(ctx, object.DeepCopy())
		// RouteWebhook has made the Service an alias of loopback, which it must stay.
		if apierrors.IsAlreadyExists(err) && object.GetKind() != "Service" {
			err = s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("sandbox"),
				client.ForceOwnership)
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// WaitForCRDs returns once every CRD in the cluster can be discovered and listed.
func (s *Sandbox) WaitForCRDs(ctx context.Context) error {
	var crds apiextensions.CustomResourceDefinitionList
	if err := s.Client.List(ctx, &crds); err != nil {
		return err
	}
	for _, crd := range crds.Items {
		var list unstructured.UnstructuredList
		list.SetAPIVersion(crd.Spec.Group + "/" + crd.Spec.Versions[0].Name)
		list.SetKind(crd.Spec.Names.ListKind)
		if err := poll(ctx, func(ctx context.Context) error { return s.Client.List(ctx, &list, client.Limit(1)) }); err != nil {
			return fmt.Errorf("wait for %s: %w", crd.Name, err)
		}
	}
	return nil
}

// Decode splits a manifest into its objects.
func Decode(manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// poll repeats check until it passes, and on a timeout gives its last error.
func poll(ctx context.Context, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	return errors.Join(err, last)
}
