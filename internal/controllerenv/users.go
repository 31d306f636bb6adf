package controllerenv

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/connect"
)

// PoolUserKind is how the Pool controller's objects are known to the connection manager.
const PoolUserKind = "Pool"

// PoolUser is the user under which the Pool controller gets a Pool's connection. Other controllers may Peek at it.
func PoolUser(name client.ObjectKey) connect.User {
	return connect.User{Kind: PoolUserKind, NamespacedName: name}
}
