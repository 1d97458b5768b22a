// Small labels. Each has words as well as a colour.
/** @import {Receipt} from "../types.js" */
import { h } from "../dom.js";
import { words } from "../format.js";

const tones = Object.entries({
  good: ["allow", "clean", "verified", "granted", "approval", "succeeded", "full", "inline", "active"],
  warn: ["warn", "medium", "partial", "observed"],
  ask: ["ask", "pending", "high", "suspicious", "opaque", "irreversible"],
  block: ["block", "denied", "denial", "critical", "compromised", "failed", "incident", "quarantine", "revoked"],
});

/** @param {string} [value] a decision, a level or a state */
export const toneOf = (value = "") => tones.find(([, values]) => values.includes(value))?.[0] ?? "plain";

/** @param {string} value @param {string} label */
export const badge = (value, label = words(value)) => h("span", { class: `badge ${toneOf(value)}` }, label);

/** @param {string} [level] @param {number} [score] */
export const threatBadge = (level, score) => level && badge(level, score ? `${level} · ${score}` : level);

/** A call's decision, or any other receipt's kind. @param {Receipt} receipt */
export const verdictOf = (receipt) => (receipt.kind === "call" && receipt.body?.decision) || receipt.kind;

/** @param {number} value from 0 to 100 */
export const scoreTone = (value) => (value >= 80 ? "block" : value >= 50 ? "ask" : value >= 25 ? "warn" : "plain");

/** @param {Receipt} receipt */
export const verification = ({ verification: state, problem }) =>
  state === "verified" ? h("span", { class: "quiet good" }, "✓ verified") : h("span", { title: problem }, badge(state));
