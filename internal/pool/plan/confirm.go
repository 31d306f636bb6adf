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
	return Token(p.owner, p.Server.UUID, p.Record.Confirmed, kind, situation...)
}

// Token is what a person sets to confirm a situation, given the last token that was confirmed.
func Token(owner, vCenterUUID, last, kind string, situation ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", owner, vCenterUUID, last, situation))
	return fmt.Sprintf("%s-%x", kind, sum[:6])
}

func (p *planner) confirmed(token string) bool { return Confirmed(p.Pool, token) }

// Confirmed says that a Pool carries a token.
func Confirmed(pool *api.Pool, token string) bool {
	return strings.TrimSpace(pool.Annotations[api.ConfirmAnnotation]) == token
}

// HowToConfirm ends a sentence that offers a token.
func HowToConfirm(token string) string { return howToConfirm(token) }

func howToConfirm(token string) string {
	return fmt.Sprintf("set the annotation %s: %s", api.ConfirmAnnotation, token)
}
