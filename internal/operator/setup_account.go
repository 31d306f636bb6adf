package operator

import "github.com/poolwright/poolwright/controllers/account"

func init() { register(account.Setup) }
