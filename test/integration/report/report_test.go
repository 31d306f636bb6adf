package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const wide, narrow = 1280, 390

// shownPools gives the names in the table of pools that can be seen.
func shownPools() []string {
	GinkgoHelper()
	return eval[[]string](tab, `[...document.querySelectorAll("#pools tbody th")].filter(e => e.offsetParent).map(e => e.textContent)`)
}

// tabTo presses Tab until the focus is on an element that matches the selector and has the text.
func tabTo(selector, text string) {
	GinkgoHelper()
	hasFocus := fmt.Sprintf(`document.activeElement.matches(%q) && document.activeElement.textContent.includes(%q)`, selector, text)
	for range 200 {
		tab.press("Tab")
		if eval[bool](tab, hasFocus) {
			return
		}
	}
	Fail("the keyboard does not reach " + selector + " " + text)
}

// keep saves a file for people to look at, if SCREENSHOTS names a folder.
func keep(name string, content func() []byte) {
	GinkgoHelper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		Expect(os.WriteFile(filepath.Join(dir, name), content(), 0o644)).To(Succeed())
	}
}

var _ = Describe("the report", func() {
	AfterEach(func() { Expect(tab.complaints).To(BeEmpty()) })

	for _, estate := range []string{"estate", "5-pools", "2000-pools", "esxi"} {
		It("of "+estate+" asks for nothing but itself, and fits any screen in light and dark", func() {
			keep(estate+".html", func() []byte { return must(os.ReadFile(reports[estate])) })
			backgrounds := map[string]bool{}
			for _, scheme := range []string{"light", "dark"} {
				for _, width := range []int{wide, narrow} {
					tab.open(reports[estate], width, scheme)
					backgrounds[eval[string](tab, `getComputedStyle(document.body).backgroundColor`)] = true
					Expect(eval[int](tab, `document.documentElement.scrollWidth`)).To(BeNumerically("<=", width))
					Expect(eval[string](tab, `document.body.innerHTML`)).NotTo(MatchRegexp(`NaN|ZgotmplZ|[+-]Inf`))
					Expect(tab.requests).To(HaveExactElements("file://" + reports[estate]))
					Expect(tab.complaints).To(BeEmpty())
					keep(fmt.Sprintf("%s-%s-%d.png", estate, scheme, width), func() []byte { return tab.screenshot(9000) })
				}
			}
			Expect(backgrounds).To(HaveLen(2))
		})
	}

	It("opens on what needs attention, and draws the line of a lost host where the numbers put it", func() {
		tab.open(reports["estate"], wide, "light")
		Expect(eval[string](tab, `document.querySelector("h1").innerText`)).To(ContainSubstring("attention now"))
		Expect(eval[string](tab, `document.querySelector("#attention").innerText`)).To(ContainSubstring("is ballooned"))
		Expect(eval[string](tab, `document.querySelector(".cluster").innerText`)).To(And(
			ContainSubstring("Edge"), ContainSubstring("No room to lose 1 host")))
		Expect(eval[float64](tab, `(() => {
			const picture = document.querySelector(".picture"), all = picture.getBoundingClientRect();
			return (picture.querySelector("path.outage").getBoundingClientRect().left - all.left) / all.width;
		})()`)).To(BeNumerically("~", 2.0/3, 0.01), "one of three hosts")
		keep("readme.png", func() []byte {
			secondCluster := eval[float64](tab, `document.querySelectorAll(".cluster")[1].getBoundingClientRect().bottom`)
			return tab.screenshot(int(secondCluster) + 10)
		})
	})

	It("shows names as text, and runs none of them", func() {
		tab.open(reports["5-pools"], wide, "light")
		Expect(shownPools()).To(ContainElements(strings.ReplaceAll(hostileName, "%2f", "/"), ContainSubstring(`日本語 \u202elong`)))
		Expect(eval[[]any](tab, `[window.ran, document.scripts.length, document.images.length]`)).To(Equal([]any{nil, 1.0, 0.0}))
	})

	It("sorts by keyboard, by value and not by text, with the unknown last", func() {
		tab.open(reports["5-pools"], wide, "light")
		tabTo("#pools th button", "Reserved")
		tab.press("Enter")
		Expect(shownPools()).To(HaveExactElements("database", "web", HavePrefix("<script>"), HavePrefix("Ünïcode"), "batch"))
		Expect(eval[string](tab, `document.activeElement.parentElement.ariaSort`)).To(Equal("descending"))
		tab.press("Enter")
		Expect(shownPools()[0]).To(Equal("batch"))
		tabTo("#pools th button", "Mean")
		tab.press("Enter", "Enter")
		Expect(shownPools()).To(HaveExactElements(HavePrefix("Ünïcode"), HavePrefix("<script>"), "web", "database", "batch"))
	})

	It("searches all of 2,000 pools, and unfolds by keyboard", func() {
		tab.open(reports["2000-pools"], wide, "light")
		Expect(shownPools()).To(HaveLen(40))
		tabTo("details.cluster > summary", "")
		tab.press("Enter")
		Expect(eval[string](tab, `document.querySelector("details.cluster[open]").innerText`)).To(ContainSubstring("In use now"))

		tab.press(strings.Split("/TENANT-499", "")...)
		Expect(shownPools()).To(HaveExactElements("tenant-499"))
		Expect(eval[string](tab, `document.querySelector("#pools .status").innerText`)).To(HavePrefix("1 of 2,000 match."))

		tab.open(reports["2000-pools"], wide, "light")
		tabTo("#pools .status button", "Show all")
		tab.press("Enter")
		Expect(shownPools()).To(HaveLen(2000))
	})

	It("prints everything, on white and within the page's width", func() {
		const paper = 700
		tab.open(reports["estate"], paper, "dark")
		eval[any](tab, `addEventListener("beforeprint",
			() => window.closedOnPaper = document.querySelectorAll("details:not([open])").length)`)
		pdf := call[struct{ Data []byte }](tab, "Page.printToPDF", nil).Data
		keep("estate.pdf", func() []byte { return pdf })
		Expect(eval[any](tab, `window.closedOnPaper`)).To(Equal(0.0))
		Expect(eval[int](tab, `document.querySelectorAll("details:not([open])").length`)).NotTo(BeZero())

		tab.open(reports["2000-pools"], paper, "dark")
		tab.do("Emulation.setEmulatedMedia",
			params{"media": "print", "features": []params{{"name": "prefers-color-scheme", "value": "dark"}}})
		Expect(shownPools()).To(HaveLen(2000))
		Expect(eval[string](tab, `getComputedStyle(document.body).backgroundColor`)).To(Equal("rgb(255, 255, 255)"))
		Expect(eval[int](tab, `document.documentElement.scrollWidth`)).To(BeNumerically("<=", paper))
		keep("2000-pools-print.png", func() []byte { return tab.screenshot(6000) })
	})
})
