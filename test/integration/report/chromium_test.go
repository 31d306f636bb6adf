package report_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// browser drives one tab of Chromium through the DevTools protocol, over a pair of pipes.
type browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	lastID            int
	session           string
	// requests and complaints are those since the last open: addresses asked for, and errors of scripts or of the page's policy.
	requests, complaints []string
	loaded               bool
}

type params map[string]any

// patience is for one reply, on a loaded machine.
const patience = 3 * time.Minute

func startBrowser() *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	Expect(err).NotTo(HaveOccurred(), "run this through make test-integrations, or name a Chromium in CHROMIUM")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars", "--remote-debugging-pipe",
		"--user-data-dir=" + GinkgoT().TempDir(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it.
	}
	commandsOut, commandsIn, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	repliesOut, repliesIn, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(program, args...)
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{commandsOut, repliesIn}, GinkgoWriter, 10*time.Second
	Expect(cmd.Start()).To(Succeed())
	Expect(commandsOut.Close()).To(Succeed())
	Expect(repliesIn.Close()).To(Succeed())
	DeferCleanup(func() {
		// Chromium exits when its pipe closes.
		_ = commandsIn.Close()
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		_ = repliesOut.Close()
	})

	b := &browser{commands: commandsIn, replies: repliesOut, reader: bufio.NewReader(repliesOut)}
	target := call[struct{ TargetID string }](b, "Target.createTarget", params{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.do(domain+".enable", nil)
	}
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) read() (m message) {
	GinkgoHelper()
	Expect(b.replies.SetReadDeadline(time.Now().Add(patience))).To(Succeed())
	raw := must(b.reader.ReadBytes(0))
	Expect(json.Unmarshal(raw[:len(raw)-1], &m)).To(Succeed())
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		var sent struct{ Request struct{ URL string } }
		Expect(json.Unmarshal(m.Params, &sent)).To(Succeed())
		b.requests = append(b.requests, sent.Request.URL)
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(m.Params))
	}
	return m
}

func call[T any](b *browser, method string, p params) (result T) {
	GinkgoHelper()
	b.lastID++
	command := params{"id": b.lastID, "method": method}
	if p != nil {
		command["params"] = p
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	must(b.commands.Write(append(must(json.Marshal(command)), 0)))
	for {
		if m := b.read(); m.ID == b.lastID {
			Expect(string(m.Error)).To(BeEmpty(), method)
			Expect(json.Unmarshal(m.Result, &result)).To(Succeed())
			return result
		}
	}
}

func (b *browser) do(method string, p params) {
	GinkgoHelper()
	call[struct{}](b, method, p)
}

// open loads a file on a screen of this width, in the color scheme light or dark.
func (b *browser) open(file string, width int, scheme string) {
	GinkgoHelper()
	b.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	b.do("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
	b.requests, b.complaints, b.loaded = nil, nil, false
	b.do("Page.navigate", params{"url": "file://" + file})
	for !b.loaded {
		b.read()
	}
}

// eval gives the value of an expression in the page.
func eval[T any](b *browser, expression string) T {
	GinkgoHelper()
	reply := call[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](b, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true})
	Expect(string(reply.ExceptionDetails)).To(BeEmpty(), expression)
	return reply.Result.Value
}

// press types keys as a person does. A key is one character, Tab or Enter.
func (b *browser) press(keys ...string) {
	GinkgoHelper()
	for _, key := range keys {
		event := params{"type": "keyDown", "key": key, "text": key}
		switch key {
		case "Tab":
			event["text"], event["windowsVirtualKeyCode"] = "", 9
		case "Enter":
			event["text"], event["windowsVirtualKeyCode"] = "\r", 13
		}
		b.do("Input.dispatchKeyEvent", event)
		event["type"] = "keyUp"
		b.do("Input.dispatchKeyEvent", event)
	}
}

// screenshot gives a PNG of the top of the page.
func (b *browser) screenshot(mostHeight int) []byte {
	GinkgoHelper()
	size := eval[[]int](b, "[innerWidth, document.documentElement.scrollHeight]")
	clip := params{"x": 0, "y": 0, "width": size[0], "height": min(size[1], mostHeight), "scale": 1}
	return call[struct{ Data []byte }](b, "Page.captureScreenshot", params{"clip": clip, "captureBeyondViewport": true}).Data
}
