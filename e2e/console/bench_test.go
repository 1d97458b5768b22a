//go:build e2e

package console

import (
	"bytes"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
)

var logSize = flag.Int("receipts", 300_000, "how many receipts BenchmarkPages makes")

// BenchmarkPages times each page, from following its link until it is painted with its data. The
// graph's drawing comes a frame later, and is not counted.
func BenchmarkPages(b *testing.B) {
	d := newDesk(b)
	var events bytes.Buffer
	for i := range *logSize {
		// One session has a tenth of the calls, and the others have 300 each.
		event := shell(fmt.Sprint("session-", i/333), fmt.Sprintf([]string{"ls dir%d", "go test ./pkg%d", "cat file%d.txt", "rg word%d"}[i%4], i%5000))
		if i%10 == 0 {
			event["session"] = "long"
		}
		if i%1000 == 0 {
			event["command"] = fmt.Sprint("kubectl delete deployment web", i)
		}
		event["cwd"] = d.Project
		_ = json.MarshalWrite(&events, event) // a buffer takes anything
		events.WriteByte('\n')
	}
	check := d.Command(d.Caveat, "check")
	check.Stdin = &events
	if _ = check.Run(); check.ProcessState.ExitCode() != 2 {
		b.Fatalf("caveat check: %v", check.ProcessState)
	}
	made := d.seed()
	d.serve()
	for eval[bool](d.browser, `fetch("/api/v1/machines").then((r) => r.json()).then(({items: [log]}) => Boolean(log.behind) || log.receipts < %d)`, *logSize) {
		time.Sleep(time.Second)
	}

	for _, page := range append(made.pages(), [3]string{"long-session", "sessions/long"}, [3]string{"search", "receipts?q=kubectl+delete"}) {
		b.Run(page[0], func(b *testing.B) {
			total := 0.0
			for b.Loop() {
				d.open("nowhere")
				total += eval[float64](d.browser, `new Promise((resolve) => {
					const main = document.querySelector("main"), start = performance.now();
					new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)))).observe(main, {childList: true});
					location.hash = %q;
				})`, "#/"+page[1])
			}
			b.ReportMetric(total/float64(b.N)*1e6, "ns/op")
		})
	}
	b.Run("reload", func(b *testing.B) {
		d.open("approvals")
		total := 0.0
		for b.Loop() {
			run(d.browser, chromedp.Reload())
			d.awaitReady(".request")
			total += eval[float64](d.browser, "performance.now()")
		}
		b.ReportMetric(total/float64(b.N)*1e6, "ns/op")
	})
	d.expectQuiet()
}
