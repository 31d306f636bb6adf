package operator

import (
	"github.com/poolwright/poolwright/controllers/placement"
	"github.com/poolwright/poolwright/controllers/policy"
)

func init() {
	register(placement.Setup)
	register(policy.Setup)
}
