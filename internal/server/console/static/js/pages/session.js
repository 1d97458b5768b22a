// One session: its threat level over time, and all that it did.
/** @import {View} from "../router.js" */
/** @import {Page, Query, Receipt, Session} from "../types.js" */
import { to, toGraph, toReceipts } from "../address.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { threatBadge } from "../parts/badges.js";
import { card, code, empty, heading, linkButton } from "../parts/layout.js";
import { more, newer } from "../parts/list.js";
import { threatChart } from "../parts/threat-chart.js";
import { growingTimeline } from "../parts/timeline.js";

/** The receipts that shape the chart are asked for by themselves, so that it covers a session of any length. */
const turningPoints = [{ signal: "any" }, { kind: "reset" }, { decision: "ask" }, { decision: "block" }];

/** @type {[string, Query][]} */
const views = [["Everything", {}], ["Newest first", { order: "newest" }], ["Held", { decision: "ask" }], ["Blocked", { decision: "block" }], ["Signals", { signal: "any" }]];

/** @param {Session} summary */
const figures = ({ calls, asked, blocked, incidents }) => h("dl", { class: "figures" },
  Object.entries({ Calls: calls, Held: asked, Blocked: blocked, Incidents: incidents }).map(([name, value]) =>
    h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, number(value)))));

/** @param {View} view */
export async function session(view) {
  /** @returns {Promise<Session | undefined>} */
  const loadSummary = () => view.get("/sessions", { session: view.id, machine: view.query.machine }).then(({ items }) => items[0]);
  const summary = await loadSummary();
  if (!summary) return [heading("Session"), empty("No session has this id", "Nothing is on record for ", code(view.id), ". ", h("a", { href: to("sessions") }, "See every session"), ".")];

  // An id may be any text, such as "..", so it goes in the query and not in the path.
  const { machine } = summary;
  const own = { session: view.id, machine };
  const query = { order: "oldest", limit: "100", ...view.query, ...own };
  /** @type {Page<Receipt>[]} */
  const pages = await Promise.all([query, ...turningPoints.map((each) => ({ ...own, ...each, limit: "200" }))].map((each) => view.get("/receipts", each)));
  const known = new Map(pages.flatMap(({ items }) => items).map((receipt) => [receipt.id, receipt]));

  const timeline = growingTimeline();
  timeline.extend(pages[0].items);
  const current = to("sessions", view.id, { machine, ...view.query });
  const tabs = views.map(([name, filter], place) => {
    const href = to("sessions", view.id, { machine, ...filter });
    return h("a", { id: `tab-${place}`, href, "aria-current": href === current && "page" }, name);
  });

  return [
    heading(["Session ", view.id], [summary.actor || "An agent", ` through ${summary.adapter} on ${machine}`, summary.workspace && [", in ", code(summary.workspace)]],
      linkButton(toGraph({ question: "reach", session: view.id }), "What could it reach?"), linkButton(toReceipts(own), "Search its receipts")),
    newer(view, async () => (await loadSummary())?.receipts !== summary.receipts),
    h("div", { class: "stack" },
      figures(summary),
      card(["Threat level over time", threatBadge(summary.threat_level, summary.threat_score)], threatChart(summary, [...known.values()]),
        pages.slice(1).some(({ next }) => next) && h("p", { class: "muted" }, "The chart has only the latest 200 each of signals, held calls and blocked calls.")),
      card("Timeline", h("nav", { class: "tabs", "aria-label": "Timeline" }, tabs),
        pages[0].items.length ? timeline.list : h("p", { class: "muted" }, "This session has none of these."),
        more(view, "/receipts", query, pages[0].next, timeline.extend))),
  ];
}
