// Every session, the most recently active first.
/** @import {View} from "../router.js" */
/** @import {Column} from "../parts/list.js" */
/** @import {Session} from "../types.js" */
import { toSession } from "../address.js";
import { h } from "../dom.js";
import { ago, number } from "../format.js";
import { threatBadge } from "../parts/badges.js";
import { filters } from "../parts/filters.js";
import { code, empty, heading } from "../parts/layout.js";
import { pagedTable, rowLink } from "../parts/list.js";
import { excerpt } from "../text.js";

/** @param {number} value @param {string} tone */
const tally = (value, tone) => h(value ? "strong" : "span", { class: value ? `quiet ${tone}` : "muted" }, number(value));

/** @type {Column<Session>[]} */
const columns = [
  ["Session", (s) => [rowLink(toSession(s.session, s.machine), excerpt(s.session, 80)), h("p", { class: "muted" }, excerpt(s.workspace, 80))], "wide"],
  ["Agent", (s) => [excerpt(s.actor || s.adapter, 40), h("p", { class: "muted" }, s.actor && `${s.adapter} `, `on ${s.machine}`)]],
  ["Threat level", (s) => threatBadge(s.threat_level, s.threat_score)],
  ["Calls", (s) => number(s.calls), "number"],
  ["Held", (s) => tally(s.asked, "ask"), "number"],
  ["Blocked", (s) => tally(s.blocked, "block"), "number"],
  ["Incidents", (s) => tally(s.incidents, "block"), "number"],
  ["Last active", (s) => ago(s.last)],
];

/** @param {View} view */
export async function sessions(view) {
  const nothing = Object.keys(view.query).length
    ? empty("No session matches", "These filters take whole, exact names.")
    : empty("No sessions yet", "A session appears with an agent's first call. Run ", code("caveat init"), " to install the hooks.");
  return [
    heading("Sessions", "Each run of an agent, and whether anything seems to be steering it."),
    filters("sessions", view.query, [
      { name: "session", label: "Session", type: "search", hint: "Its whole id" },
      { name: "actor", label: "Agent" },
      ...(view.me.mode === "team" ? [{ name: "machine", label: "Machine" }] : []),
    ]),
    await pagedTable(view, "/sessions", view.query, columns, nothing),
  ];
}
