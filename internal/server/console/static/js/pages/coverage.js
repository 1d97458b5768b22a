// For each adapter, how much the gate could stop and how much it understood.
/** @import {View} from "../router.js" */
/** @import {Counts, Coverage, Page, Query} from "../types.js" */
import { to, toReceipts } from "../address.js";
import { h, svg } from "../dom.js";
import { ago, count, number, words } from "../format.js";
import { badge, toneOf } from "../parts/badges.js";
import { filters } from "../parts/filters.js";
import { card, code, empty, heading } from "../parts/layout.js";

/** Never rounds a shortfall up to all, or something down to nothing. @param {number} part @param {number} whole */
function percent(part, whole) {
  const tenths = Math.floor((1000 * part) / whole);
  return part && !tenths ? "under 0.1%" : `${tenths / 10}%`;
}

/**
 * @param {string} title what the first of the values means
 * @param {Counts} counts @param {string[]} values @param {(value: string) => Query} [find] selects the receipts behind a count
 */
function share(title, counts, values, find) {
  const whole = Object.values(counts).reduce((sum, each) => sum + each, 0);
  if (!whole) return undefined;
  let start = 0;
  const segments = values.map((value) => {
    const width = (100 * (counts[value] ?? 0)) / whole;
    start += width;
    return svg("rect", { class: toneOf(value), x: `${start - width}%`, width: `${width}%`, height: "100%" });
  });
  const legend = values.filter((value) => counts[value]).map((value) =>
    h(find ? "a" : "span", { class: `key ${toneOf(value)}`, href: find && toReceipts(find(value)) }, `${value} ${number(counts[value])}`));
  return h("div", {},
    h("p", { class: "spread" }, h("strong", {}, title), percent(counts[values[0]] ?? 0, whole)),
    svg("svg", { class: "bar", "aria-hidden": "true" }, segments),
    h("p", { class: "badges" }, legend));
}

/** @param {Coverage} each @param {string | undefined} machine */
function adapterCard({ adapter, calls, last, depth, coverage: understood, decisions, incidents }, machine) {
  return card([adapter || "Unnamed", h("small", {}, count(calls, "call"), " · active ", ago(last))],
    share("Could be stopped", depth, ["inline", "observed"]),
    share("Fully understood", understood, ["full", "partial", "opaque"], (value) => ({ machine, adapter, coverage: value })),
    share("Allowed with no flag", decisions, ["allow", "warn", "ask", "block"], (decision) => ({ machine, adapter, decision })),
    h("p", { class: "badges" }, Object.entries(incidents).map(([incident, total]) =>
      h("a", { href: to("incidents", "", { machine, adapter, incident }) }, badge("incident", `${words(incident)} ${number(total)}`)))));
}

/** @param {View} view */
export async function coverage(view) {
  /** @type {Page<Coverage>} */
  const { items } = await view.get("/coverage", view.query);
  return [
    heading("Coverage", "An inline call could be stopped; an observed one was only recorded. A partial or opaque call ran something that caveat could not read."),
    view.me.mode === "team" && filters("coverage", view.query, [{ name: "machine", label: "Machine" }]),
    items.length
      ? h("div", { class: "grid" }, items.sort((a, b) => b.calls - a.calls).map((each) => adapterCard(each, view.query.machine)))
      : empty("No adapter has reported", "Run ", code("caveat init"), " to install the hooks."),
    h("p", { class: "muted footnote" }, "An agent with no hook leaves no trace here. ", code("caveat doctor"), " lists those on a machine."),
  ];
}
