package plan

import (
	"crypto/sha256"
	"fmt"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// token names one situation of one Pool. The last token that was used goes into the next,
// so a situation that comes back asks again. The prefix keeps YAML from reading a number.
func (p *planner) token(kind string, situation ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", p.owner, p.Server.UUID, p.Record.Confirmed, situation))
	return fmt.Sprintf("%s-%x", kind, sum[:6])
}

func (p *planner) confirmed(token string) bool {
	return strings.TrimSpace(p.Pool.Annotations[api.ConfirmAnnotation]) == token
}

func howToConfirm(token string) string {
	return fmt.Sprintf("set the annotation %s: %s", api.ConfirmAnnotation, token)
}
