package operator

import "github.com/poolwright/poolwright/controllers/state"

func init() { register(state.Setup) }
