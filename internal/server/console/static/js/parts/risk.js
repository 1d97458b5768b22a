// Why an act matters: its score, the patterns found in it, and the state of its session.
/** @import {Body, Part, Pattern, Score, Signal, Threat} from "../types.js" */
import { h, svg } from "../dom.js";
import { capital, sentence, words } from "../format.js";
import { badge, scoreTone, threatBadge } from "./badges.js";
import { bullets, card } from "./layout.js";

/** @param {string} name @param {Part} part @param {string} tone */
const scorePart = (name, { value, reasons }, tone = scoreTone(value)) => h("li", { class: tone },
  h("p", { class: "spread" }, h("strong", {}, name), h("span", {}, value)),
  svg("svg", { class: "bar", "aria-hidden": "true" }, svg("rect", { width: `${value}%`, height: "100%" })),
  h("p", { class: "muted" }, reasons.length ? sentence(reasons.join("; ")) : "Nothing found."));

/** @param {Score} score */
const scoreCard = (score) => card(
  ["Score", h("span", { class: `total ${scoreTone(score.total)}` }, score.total, h("small", {}, " / 100"))],
  h("ul", { class: "score" },
    scorePart("Impact", score.impact),
    scorePart("Exposure", score.exposure),
    scorePart("Control weakness", score.control_weakness),
    scorePart("Evidence confidence", score.evidence_confidence, "info")));

/** A pattern that several actions have is shown once, with all its evidence. @param {Pattern[]} patterns */
function patternsCard(patterns) {
  /** @type {Map<string, Pattern>} */
  const merged = new Map();
  for (const pattern of patterns) {
    const key = [pattern.id, pattern.severity, pattern.confidence].join();
    merged.set(key, { ...pattern, evidence: [...new Set([...(merged.get(key)?.evidence ?? []), ...pattern.evidence])] });
  }
  /** @param {Pattern} pattern */
  const rank = ({ severity, confidence }) => 3 * ["critical", "high", "medium"].indexOf(severity) + ["high", "medium", "low"].indexOf(confidence);
  return card("Evidence", h("ul", { class: "stack" }, [...merged.values()].sort((a, b) => rank(a) - rank(b)).map((pattern) => h("li", {},
    h("p", { class: "badges" }, h("strong", {}, pattern.label), badge(pattern.severity)),
    h("small", {}, `Found with ${pattern.confidence} confidence:`),
    bullets(pattern.evidence)))));
}

/** @param {Signal} signal */
export const signalText = ({ kind, tool, detail }) => `${capital(words(kind))}${tool && ` at ${tool}`}${detail ? `: ${detail}` : ""}`;

/** @param {Threat} threat */
const threatCard = ({ level, score, signals }) => card(["Threat level at this call", threatBadge(level, score)],
  bullets(signals?.map(signalText)) ??
    h("p", { class: "muted" }, score ? "Earlier calls raised it. The session's timeline says which." : "Nothing suggested that the agent was being steered."));

/** @param {Body} body */
export const riskCards = ({ score, patterns, threat }) =>
  [score && scoreCard(score), patterns && patternsCard(patterns), threat?.level && threatCard(threat)];
