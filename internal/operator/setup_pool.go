package operator

import (
	"github.com/poolwright/poolwright/controllers/pool"
	"github.com/poolwright/poolwright/controllers/usage"
)

func init() {
	register(pool.Setup)
	register(usage.Setup)
}
