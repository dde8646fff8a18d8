package page

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"berth/test/peers"
)

// browser is one tab of headless Chromium, driven over a pipe so that it listens on no port.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	sent     int
	session  string
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
	binary, err := exec.LookPath("chromium")
	if err != nil && peers.Required() {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	profile, err := os.MkdirTemp("", "berth-page")
	must(t, err)
	cmd := exec.Command(binary, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir="+profile, "about:blank")
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise.
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	itsInput, commands, err := os.Pipe()
	must(t, err)
	answers, itsOutput, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{itsInput, itsOutput}
	must(t, cmd.Start())
	must(t, itsInput.Close())
	must(t, itsOutput.Close())
	must(t, answers.SetReadDeadline(time.Now().Add(5*time.Minute)))
	t.Cleanup(func() {
		_ = commands.Close() // That ends Chromium.
		late := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
		_, _, _ = cmd.Wait(), late.Stop(), answers.Close()
		_ = os.RemoveAll(profile) // Its children may still be writing there.
	})

	b := &browser{t: t, commands: commands, answers: bufio.NewReader(answers)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Emulation.setDeviceMetricsOverride", params{"width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.sent++
	command := params{"id": b.sent, "method": method, "params": arguments}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(encoded, 0))
	must(b.t, err)
	for {
		var answer struct {
			ID            int
			Result, Error json.RawMessage
		}
		message, err := b.answers.ReadBytes(0)
		must(b.t, err)
		must(b.t, json.Unmarshal(message[:len(message)-1], &answer))
		if answer.ID != b.sent {
			continue
		}
		if answer.Error != nil {
			b.t.Fatalf("%s: %s", method, answer.Error)
		} else if result != nil {
			must(b.t, json.Unmarshal(answer.Result, result))
		}
		return
	}
}

// open shows a page from a local file.
func (b *browser) open(page string) {
	path := filepath.Join(b.t.TempDir(), "plan.html")
	must(b.t, os.WriteFile(path, []byte(page), 0o600))
	b.call("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: path}).String()}, nil)
	b.text(`new Promise(loaded => document.readyState == "complete" ? loaded() : addEventListener("load", loaded))`)
}

// text gives the value of an expression, as a string.
func (b *browser) text(expression string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	const helpers = `const all = (selector, under = document) => [...under.querySelectorAll(selector)];`
	b.call("Runtime.evaluate", params{"expression": "(async () => {" + helpers + "return String(await (" + expression + "))})()", "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.text(expression); got != want {
		b.t.Errorf("%s\n got: %s\nwant: %s", expression, got, want)
	}
}

// click presses the mouse on an element, so it reaches only what a reader could.
func (b *browser) click(element string) {
	b.t.Helper()
	var box struct{ X, Y float64 }
	must(b.t, json.Unmarshal([]byte(b.text(`(e => (e.scrollIntoView({block: "center"}), JSON.stringify(e.getClientRects()[0])))(`+element+`)`)), &box))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": box.X + 5, "y": box.Y + 5, "button": "left", "clickCount": 1}, nil)
	}
	b.text(`new Promise(requestAnimationFrame)`)
}

// screenshot saves what is on screen in the folder that BERTH_SCREENSHOTS names, if it is set.
func (b *browser) screenshot(name string) {
	if dir := os.Getenv("BERTH_SCREENSHOTS"); dir != "" {
		var image struct{ Data []byte }
		b.call("Page.captureScreenshot", params{}, &image)
		must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), image.Data, 0o600))
	}
}
