test-integrations: chromium

.PHONY: chromium
chromium:
	@hack/get-chromium

.PHONY: screenshots
screenshots: chromium ## Picture the report in bin/screenshots, light and dark, narrow and wide, and renew the README's picture
	mkdir -p bin/screenshots
	SCREENSHOTS=$(CURDIR)/bin/screenshots go test -vet=off -count 1 ./test/integration/report
	cp bin/screenshots/readme.png docs/report.png
