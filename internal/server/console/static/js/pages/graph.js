// The exposure graph: a question, and its answer as a drawing and a table.
/** @import {View} from "../router.js" */
/** @import {Field} from "../parts/filters.js" */
/** @import {Column} from "../parts/list.js" */
/** @import {Graph, Page, Query, Receipt, Session} from "../types.js" */
import { to, toGraph } from "../address.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { explorer } from "../graph/explorer.js";
import { filters } from "../parts/filters.js";
import { bullets, empty, failure, heading } from "../parts/layout.js";
import { table } from "../parts/list.js";
import { excerpt } from "../text.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Field[]} fields
 * @property {(view: View) => Promise<[value: string, label: string][]>} [suggest] values for its first field
 */

/** @type {Map<string, Question>} */
const questions = new Map(/** @type {[string, Question][]} */ ([
  ["overview", { title: "Overview", fields: [] }],
  ["reach", { title: "A session's reach", fields: [{ name: "session", label: "Session", type: "search", required: true }], suggest: latestSessions }],
  ["touched", {
    title: "Who touched a system",
    fields: [{ name: "system", label: "System", required: true, hint: "git" }, { name: "target", label: "Target, if only one", type: "search" }],
    suggest: reachedSystems,
  }],
  ["incident", { title: "What led to an incident", fields: [{ name: "id", label: "Its id", type: "search", required: true }], suggest: latestIncidents }],
  ["new", { title: "New destinations", fields: [{ name: "since", label: "Since (UTC), or else a week ago", type: "date" }] }],
  ["risks", { title: "OWASP and NIST risks", fields: [] }],
]));

/** @param {View} view */
async function latestSessions(view) {
  /** @type {Page<Session>} */
  const { items } = await view.get("/sessions", { limit: "12" });
  return items.map(({ session, actor }) => [session, actor ? `${session} (${actor})` : session]);
}

/** @param {View} view */
async function latestIncidents(view) {
  /** @type {Page<Receipt>} */
  const { items } = await view.get("/incidents", { limit: "12" });
  return items.map(({ id, body }) => [id, `${words(body?.incident)} ${id}`]);
}

/** @param {View} view */
async function reachedSystems(view) {
  /** @type {Graph} */
  const { nodes } = await view.get("/graph");
  const systems = nodes.flatMap(({ id }) => /^action:(\S+) /.exec(id)?.[1] ?? []);
  return [...new Set(systems)].sort().map((system) => [system, system]);
}

/** @param {View} view @param {Question} question */
async function suggestions(view, { fields: [{ name }], suggest }) {
  const values = (await suggest?.(view)) ?? [];
  if (!values.length) return empty("Nothing to ask about yet", "The log has none of these so far.");
  return h("div", { class: "card" }, h("h2", {}, "Or choose one"),
    h("p", { class: "buttons" }, values.map(([value, label]) => h("a", { class: "button", "data-row": true, href: toGraph({ ...view.query, [name]: value }) }, excerpt(label, 80)))));
}

const longestCell = 80;

/** @param {string} title @param {string} text */
function cell(title, text) {
  if (title === "Receipt" && text) return h("a", { href: to("receipts", text), title: text }, text.slice(0, 6));
  return h("span", { class: /^(First|Last) /.test(title) && "whole", title: text.length > longestCell ? text : undefined }, excerpt(text, longestCell));
}

/** @param {View} view @param {Query} query */
async function answer(view, query) {
  /** @type {Graph} */
  const graph = await view.get("/graph", query);
  if (!graph.nodes.length) return empty(graph.title, "Nothing on record answers this yet. ", graph.notes?.join(" "));
  /** @type {Column<string[]>[]} */
  const columns = graph.columns.map((title, place) => [title, (row) => cell(title, row[place] ?? "")]);
  return [
    h("h2", {}, graph.title),
    h("div", { class: "beside" },
      await explorer(view, graph),
      h("div", { class: "rows", tabindex: 0, role: "region", "aria-label": "The answer as a table" }, table(columns, graph.rows))),
    bullets(graph.notes),
  ];
}

/** @param {View} view */
export async function graphPage(view) {
  const { question: name = "overview", ...given } = view.query;
  const question = questions.get(name);
  const incomplete = question?.fields.some((field) => field.required && !given[field.name]);
  return [
    heading("Exposure graph", "Who reached what, through what, and on whose word."),
    h("div", { class: "stack" },
      h("nav", { class: "tabs", "aria-label": "Question" }, [...questions].map(([each, { title }]) =>
        h("a", { id: `tab-${each}`, href: toGraph({ question: each }), "aria-current": each === name && "page" }, title))),
      Boolean(question?.fields.length) && filters("graph", given, question?.fields ?? [], { question: name }),
      await (question && incomplete ? suggestions(view, question) : answer(view, view.query)).catch(failure)),
  ];
}
