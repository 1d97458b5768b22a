//go:build e2e

package console

import (
	"net/url"
	"strings"
	"testing"
)

const push = "git push origin main"

func TestOnePersonApprovesAndTheRetryPassesOnce(t *testing.T) {
	d := newDesk(t).serve()
	d.awaitText("main", "Nothing is waiting for you")
	if address := eval[string](d.browser, "location.href"); strings.Contains(address, "proof") || strings.Contains(address, "token") {
		t.Errorf("the address bar keeps %s", address)
	}

	id := d.expect("ask", push).Approval
	d.awaitText(".inbox", "to main on github.com/acme/shop")
	d.await("document.title.startsWith('(1) ')")
	d.press("j")
	d.awaitText(".request", push)

	// A newer request joins the list, and does not take the place of the one that is being read.
	other := d.expect("ask", "terraform destroy").Approval
	d.awaitText("#waiting", "2")
	d.awaitText(".inbox", "Terraform")
	d.awaitReady("#approve")
	d.press("a")
	d.expect("ask", push)
	d.press("\r\r")
	d.awaitText("#answer", "Approved.")
	d.expect("ask", "terraform destroy")
	d.expect("allow", push)
	d.awaitText("#answer", "has used the approval")
	if again := d.expect("ask", push).Approval; again == id {
		t.Error("the spent request is open again")
	}

	// As from a webhook's link, on a phone.
	d.look(phone)
	d.load(d.site + "/#/approvals/" + other)
	d.click("#deny")
	d.awaitText("#answer", "Denied.")
	d.expect("block", "terraform destroy")
	d.click("#approve")
	d.awaitText("#answer", "Approved.")
	d.expect("allow", "terraform destroy")
	d.expectQuiet()

	d.click("#sign-out")
	d.awaitText("main", "Open the link that caveat serve printed")
	d.load(d.site + "/#/approvals")
	d.awaitText("main", "Sign in to caveat")
	d.inspect("signed-out")
	if status := eval[int](d.browser, "fetch(%q).then(({status}) => status)", d.link); status != 401 {
		t.Errorf("the link, used again, gets %d", status)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const (
		markup  = `<img src=x onerror=alert(1)><script>alert(2)</script>`
		hidden  = "\u202egnp.exe\u200b\x1b[2J\u3164"
		shown   = `\u202egnp.exe\u200b`
		session = "../" + markup + "?#&%" + hidden
	)
	padding := strings.Repeat(strings.Repeat("pad-", 100)+" ", 40)
	d := newDesk(t)
	event := shell(session, "kubectl delete namespace '"+markup+hidden+"' "+padding+"THE-END")
	event["actor"] = `"><b id=injected>` + hidden
	id := d.ask(event).Approval
	d.serve()

	for _, screen := range []screen{desktop, phone} {
		d.look(screen)
		for _, page := range []string{
			"approvals/" + id, "receipts/" + id, "receipts", "sessions", sessionPage(session), "receipts?session=" + url.QueryEscape(session),
			"graph?question=reach&session=" + url.QueryEscape(session),
		} {
			d.open(page)
			eval[bool](d.browser, "document.querySelectorAll('details').forEach((each) => each.open = true), true")
			d.await("!document.querySelector('details:not(:has(> div))')")
			text := d.text("main") + eval[string](d.browser, "document.title")
			if !strings.Contains(text, "<img src=x") || strings.ContainsAny(text, "\u202e\u200b\x1b\u3164") || !strings.Contains(text, `\u202e`) {
				t.Errorf("%s shows %.1000q", page, text)
			}
			if d.count("main img, main script, #injected") > 0 || eval[bool](d.browser, "document.documentElement.scrollWidth > innerWidth") {
				t.Errorf("hostile text has changed the shape of %s on the %s screen", page, screen.name)
			}
		}
		d.open("approvals/" + id)
		if command := d.text(".command"); !strings.Contains(command, markup+shown) || !strings.Contains(command, padding+"THE-END") {
			t.Errorf("the command to approve is %.300q, of %d bytes", command, len(command))
		}
		if eval[bool](d.browser, "(({scrollHeight, clientHeight, scrollWidth, clientWidth}) => scrollHeight > clientHeight || scrollWidth > clientWidth)(document.querySelector('.command'))") {
			t.Error("part of the command is out of sight")
		}
	}
	d.open("approvals/" + d.expect("ask", "kubectl delete namespace"+strings.Repeat(" a", 100)).Approval)
	d.awaitText(".what", "Part of this command is not on record")
	d.open("sessions?actor=" + url.QueryEscape(event["actor"].(string)))
	d.click("[data-row]")
	d.awaitText("main", "Threat level over time")
	d.expectQuiet()
}
