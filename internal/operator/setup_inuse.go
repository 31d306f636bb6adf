package operator

import "github.com/poolwright/poolwright/controllers/inuse"

func init() { register(inuse.Setup) }
