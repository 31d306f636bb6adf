package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// rbacDenial is the part of the API server's refusal that says what was not allowed. No field of the error has it.
var rbacDenial = regexp.MustCompile(`cannot (\w+) resource "([^"]+)" in API group "[^"]*"(?: in the namespace "([^"]+)")?`)

// Reword says in plain words what RBAC has refused, and what to do. Any other error comes back as it is.
func Reword(err error) error {
	status, fromServer := errors.AsType[*apierrors.StatusError](err)
	if !fromServer || !apierrors.IsForbidden(status) {
		return err
	}
	match := rbacDenial.FindStringSubmatch(status.Error())
	if match == nil {
		return err
	}
	verb, resource, namespace := match[1], match[2], match[3]
	where, advice := "in namespace "+namespace, "give a namespace of yours with -n"
	switch {
	case resource == "secrets":
		advice = "with no --secret, plan, tree and explain work from status and from your PoolGrants"
	case resource == "vsphereaccounts":
		where, advice = "in this cluster", "kubectl get poolgrants shows what they grant to your namespace"
	case namespace == "":
		where = "across the cluster"
	case verb == "patch" || verb == "create":
		advice = "a preview of files is a dry run, which needs the same rights as applying them"
	}
	return errors.New(strings.Replace(err.Error(), status.Error(), fmt.Sprintf("you may not %s %s %s; %s", verb, resource, where, advice),
		1))
}
