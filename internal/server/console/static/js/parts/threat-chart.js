// A session's threat score over time, with a mark for each call that was held or blocked.
/** @import {Receipt, Session} from "../types.js" */
import { h, svg } from "../dom.js";
import { stamp } from "../format.js";
import { excerpt } from "../text.js";
import { badge, toneOf } from "./badges.js";
import { describe } from "./wording.js";

/** @typedef {{time: number, level: string, score: number}} Step */

/** The moments at which the state changed. @param {Session} session @param {Receipt[]} receipts in order */
function stepsOf(session, receipts) {
  /** @type {Step[]} */
  const steps = [{ time: Date.parse(session.first), level: "clean", score: 0 }];
  const latest = { time: session.last, body: { threat: { level: session.threat_level, score: session.threat_score } } };
  for (const { time, body } of [...receipts, latest]) {
    const { level, score = 0 } = body?.threat ?? {};
    const before = steps[steps.length - 1];
    if (time && level && (score !== before.score || level !== before.level)) steps.push({ time: Math.max(Date.parse(time), before.time), level, score });
  }
  return steps;
}

/** @param {Session} session @param {Receipt[]} receipts */
export function threatChart(session, receipts) {
  const ordered = receipts.filter(({ time }) => time).sort((a, b) => Date.parse(a.time ?? "") - Date.parse(b.time ?? "") || a.index - b.index);
  const steps = stepsOf(session, ordered);
  const [first, last] = [Date.parse(session.first), Date.parse(session.last)];
  const highest = Math.max(4, ...steps.map(({ score }) => score));
  // Both are percentages. The last state gets a margin of its own, or it would have no width.
  /** @param {number} time */
  const x = (time) => Math.min(1 + (94 * (time - first)) / Math.max(last - first, 1), 95);
  /** @param {number} score */
  const y = (score) => 88 - (72 * score) / highest;

  const bands = steps.map(({ time, level, score }, place) => {
    const [from, until] = [x(time), place + 1 < steps.length ? x(steps[place + 1].time) : 100];
    return svg("g", { class: toneOf(level) },
      svg("title", {}, `${stamp(time)}: ${level}, score ${score}`),
      svg("rect", { x: `${from}%`, y: `${y(score)}%`, width: `${until - from}%`, height: `${y(0) - y(score)}%` }),
      svg("line", { x1: `${from}%`, x2: `${from}%`, y1: `${y(steps[place - 1]?.score ?? 0)}%`, y2: `${y(score)}%` }),
      svg("line", { x1: `${from}%`, x2: `${until}%`, y1: `${y(score)}%`, y2: `${y(score)}%` }),
      until - from > 3 && svg("text", { x: `${from}%`, y: `${y(score)}%`, dx: 4, dy: -6 }, score));
  });
  const marks = ordered.filter(({ body }) => body?.decision === "ask" || body?.decision === "block").map((receipt) =>
    svg("circle", { class: toneOf(receipt.body?.decision), cx: `${x(Date.parse(receipt.time ?? ""))}%`, cy: "96%", r: 4 }, svg("title", {}, excerpt(describe(receipt)))));
  const told = steps.map(({ time, level, score }) => `${level}, score ${score}, from ${stamp(time)}`).join("; ");

  return h("figure", { class: "chart" },
    svg("svg", { role: "img", "aria-label": told }, svg("line", { class: "axis", x1: "1%", x2: "100%", y1: `${y(0)}%`, y2: `${y(0)}%` }), bands, marks),
    h("p", { class: "spread muted" }, h("span", {}, stamp(first)), h("span", {}, stamp(last))),
    h("figcaption", { class: "badges muted" }, ["clean", "suspicious", "compromised"].map((level) => badge(level)), "The line is the score. Each dot is a call that was held or blocked."));
}
