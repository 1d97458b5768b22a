package review

import (
	"bytes"
	"cmp"
	_ "embed" // for the report's style
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/ledger"
	"github.com/caveat-gate/caveat/internal/store"
	"github.com/caveat-gate/caveat/receipt"
)

//go:embed report.css
var reportStyle string

// mostRows is as many as a browser shows at ease, in each table of a report.
const mostRows = 5000

// A table keeps its first rows, and counts the rest.
type table struct {
	rows  bytes.Buffer
	count int64
}

// An htmlReport is written from a bundle as it is verified, so it says nothing that the bundle does not prove.
type htmlReport struct {
	// governed has the receipts that needed or involved a person, and routine the others.
	governed, routine table
	// listed has the governed receipts that have a row, so that what follows from them joins them there.
	listed      map[string]bool
	first, last time.Time
}

// writeReport verifies an extract and writes what it shows as one page, which loads and runs nothing.
func (d Desk) writeReport(out io.Writer, extract ledger.Extract) (done ledger.Exported, err error) {
	bundle, writer := io.Pipe()
	exported := make(chan struct{})
	go func() {
		var err error
		done, err = d.Ledger.Export(writer, extract)
		writer.CloseWithError(err)
		close(exported)
	}()
	page := htmlReport{listed: map[string]bool{}}
	report, err := receipt.Verify(bundle, receipt.Pins{Checkpoints: extract.Checkpoints, Visit: page.add})
	bundle.Close()
	if <-exported; err != nil {
		return done, err
	}
	_, err = io.WriteString(out, page.render(&report))
	return done, err
}

func escape(text string) string { return html.EscapeString(action.Printable(text)) }

func (h *htmlReport) add(r *receipt.Receipt, says *receipt.Body) {
	if !r.Erased() {
		h.first, h.last = cmp.Or(h.first, says.Time), says.Time
	}
	into := &h.governed
	harmless := r.Kind == receipt.Call && says.Decision.Proceeds() && says.Authority == ""
	if harmless || r.Kind == receipt.Prompt || r.Kind == receipt.Closure && !h.listed[says.About.ID()] && says.Incident == "" {
		into = &h.routine
	}
	if into.count++; into.count > mostRows {
		return
	}
	if into == &h.governed {
		h.listed[r.ID()] = true
	}
	label, what := string(r.Kind), ""
	switch {
	case r.Erased():
		what = "Erased by a redaction on record."
	case r.Kind == receipt.Call:
		label, what = string(says.Decision), describeCall(says)
		if says.Authority == receipt.ByLease {
			label = "leased"
		}
	case r.Kind == receipt.Closure:
		what = escape(inWords(says.Outcome) + ": " + says.About.ID() + settlement(says))
	default:
		what = escape(remark(store.Record{Receipt: r, Says: says}))
	}
	fmt.Fprintf(&into.rows, "<tr id=\"r%s\"><td class=fit>%s<small><code>%[1]s</code></small><td class=\"fit %[3]s\">%[3]s<td>%s\n",
		r.ID(), strings.TrimPrefix(says.Time.UTC().Format(time.DateTime), "0001-01-01 00:00:00"), escape(label), what)
}

func describeCall(call *receipt.Body) string {
	text := "<code>" + escape(call.Command) + "</code>"
	if call.Decision != action.Allow || call.Authority != "" {
		text += "<br>" + escape(call.Reason+settlement(call))
	}
	var details []string
	for _, each := range [][2]string{{"session", call.Session}, {"actor", call.Actor}, {"through", call.Adapter}, {"in", call.Workspace}, {"not seen:", strings.Join(call.Gaps, "; ")}} {
		if each[1] != "" {
			details = append(details, each[0]+" "+escape(each[1]))
		}
	}
	return text + "<small>" + strings.Join(details, " · ") + "</small>"
}

func (h *htmlReport) render(report *receipt.Report) string {
	var page strings.Builder
	fmt.Fprintf(&page, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>caveat: what was approved and what ran</title>
<style>%s</style>
<h1>What was approved and what ran</h1>
<p>%s, from %s to %s. Times are UTC.
<h2>What caveat's verifier found</h2>
<table>
`, reportStyle, portion(report.Receipts, report.Checkpoint.Size), cmp.Or(moment(h.first), "the start"), cmp.Or(moment(h.last), "now"))
	found, _ := findingsOf(report, nil)
	// Whom the reader trusts is not known here.
	for _, each := range slices.DeleteFunc(found, func(f finding) bool { return f.name == "Trusted" }) {
		fmt.Fprintf(&page, "<tr><th>%s<td>", each.name)
		for _, line := range each.lines {
			fmt.Fprintf(&page, "<div>%s</div>", escape(strings.Replace(line, " ("+string(receipt.Unknown)+")", "", 1)))
		}
	}
	page.WriteString("</table>\n<p>This page is an account of signed receipts, and is not itself signed. To check it, ask for the same selection as a bundle, " +
		"and run <code>caveat verify</code> on that with the key and checkpoint above.\n")
	// An id that names a listed receipt leads to its row.
	rows := regexp.MustCompile(` [0-9a-f]{16}\b`).ReplaceAllStringFunc(h.governed.rows.String(), func(id string) string {
		if id = id[1:]; h.listed[id] {
			return fmt.Sprintf(` <a href="#r%s">%[1]s</a>`, id)
		}
		return " " + id
	})
	section(&page, "Held acts, answers and incidents", rows, h.governed.count)
	section(&page, "Work that needed nobody", h.routine.rows.String(), h.routine.count)
	return page.String()
}

func section(page *strings.Builder, title, rows string, total int64) {
	fmt.Fprintf(page, "<h2>%s</h2>\n", title)
	switch {
	case total == 0:
		page.WriteString("<p>There are none.\n")
		return
	case total > mostRows:
		fmt.Fprintf(page, "<p>These are the first %d of %d. A narrower selection shows the rest.\n", mostRows, total)
	}
	fmt.Fprintf(page, "<table><thead><tr><th>When<th colspan=2>What</thead>\n%s</table>\n", rows)
}
