// The times that the gate itself fell short.
/** @import {View} from "../router.js" */
/** @import {Column} from "../parts/list.js" */
/** @import {Receipt} from "../types.js" */
import { toGraph } from "../address.js";
import { h } from "../dom.js";
import { at, words } from "../format.js";
import { badge, verification } from "../parts/badges.js";
import { filters } from "../parts/filters.js";
import { code, empty, heading } from "../parts/layout.js";
import { pagedTable } from "../parts/list.js";
import { summary } from "../parts/timeline.js";
import { incidentClasses } from "../parts/wording.js";

/** @type {Column<Receipt>[]} */
const columns = [
  ["Time", (r) => at(r.time)],
  ["Class", (r) => badge("incident", words(r.body?.incident ?? "incident"))],
  ["What happened", (r) => [summary(r), h("p", { class: "muted" }, incidentClasses.get(r.body?.incident ?? "")?.[1])], "wide"],
  ["Where", (r) => [r.machine, h("p", { class: "muted" }, r.body?.adapter)]],
  ["Proof", verification],
  ["Cause", (r) => h("a", { href: toGraph({ question: "incident", id: r.id }) }, "Trace it")],
];

/** @param {View} view */
export async function incidents(view) {
  const nothing = Object.keys(view.query).length
    ? empty("No incident matches", "Clear a filter to see the others.")
    : empty("No incidents", "If the gate let harm pass, or held harmless work, put that on record with ", code("caveat report ID"), ".");
  return [
    heading("Incidents", "Where the gate or its record fell short. An incident cannot be erased."),
    filters("incidents", view.query, [{ name: "incident", label: "Class", choices: [...incidentClasses.keys()] }, { name: "adapter", label: "Adapter" }]),
    await pagedTable(view, "/incidents", view.query, columns, nothing),
  ];
}
