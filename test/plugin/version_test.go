package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("version", func() {
	It("shows the plugin's and the operator's", func() {
		Expect(runAs(suite.User, 0, "", "--version").Stdout).To(Equal("kubectl pool version dev\n"))
		Expect(runAs(suite.User, 0, "", "version", "--client").Stdout).To(Equal("Plugin:   dev\n"))
		Eventually(func() string { return runAs(suite.User, 0, "", "version", "-o", "json").Stdout }).
			Should(MatchJSON(`{"plugin": "dev", "operator": "dev"}`))
	})

	It("still shows the plugin's where no operator has run", func() {
		out := runAs(suite.User, 0, "", "version", "--operator-namespace", "default")
		Expect(out.Stdout).To(Equal("Plugin:   dev\n"))
		Expect(out.Stderr).To(haveLine("none has run in namespace default", "--operator-namespace"))
	})
})
