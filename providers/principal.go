package providers

import "strings"

// SplitPrincipal takes DOMAIN\name and name@domain apart. A local name has no domain.
func SplitPrincipal(principal string) (domain, name string) {
	if domain, name, ok := strings.Cut(principal, `\`); ok {
		return domain, name
	}
	if at := strings.LastIndexByte(principal, '@'); at >= 0 {
		return principal[at+1:], principal[:at]
	}
	return "", principal
}

// SamePrincipal says whether two names differ at most in letter case and in where the domain stands.
// Only a Directory knows whether two different names of a domain mean the same one.
func SamePrincipal(a, b string) bool {
	domainA, nameA := SplitPrincipal(a)
	domainB, nameB := SplitPrincipal(b)
	return strings.EqualFold(domainA, domainB) && strings.EqualFold(nameA, nameB)
}

// Namesakes says whether two principals have the same name, whatever their domains.
func Namesakes(a, b string) bool {
	_, nameA := SplitPrincipal(a)
	_, nameB := SplitPrincipal(b)
	return strings.EqualFold(nameA, nameB)
}
