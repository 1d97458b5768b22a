// What a call does, in full. Nothing here is shortened, since this is what a person approves.
/** @import {Action, Body} from "../types.js" */
import { toReceipts, toSession } from "../address.js";
import { h } from "../dom.js";
import { capital, words } from "../format.js";
import { badge } from "./badges.js";
import { bullets, card, code, facts, folded, json, notice } from "./layout.js";

/** @param {Action} action @param {string | undefined} summary @param {boolean} held */
function step(action, summary, held) {
  return h("li", { class: held ? "held" : undefined },
    h("p", {}, capital(summary || `${words(action.operation)} (${action.system})`)),
    h("p", { class: "detail" }, [action.target, action.subject && `as ${action.subject}`, ...(action.params ?? [])].map((each) => each && code(each))),
    h("p", { class: "badges" },
      held && badge("ask", "held"),
      action.reversibility === "irreversible" && badge("irreversible", "cannot be undone"),
      [action.category, ...(action.traits ?? [])].map((each) => badge("", words(each)))));
}

/** Says what the receipt itself lacks of a command. @param {string} [command] */
function digests(command = "") {
  if (/‹(more|text) /.test(command)) {
    return notice("warn", h("strong", {}, "Part of this command is not on record. "), code("‹more …›"), " and ", code("‹text …›"),
      " stand for what was too long, or of several lines. Read it in the agent's own window. Any change to it is another act.");
  }
  return command.includes("hmac:") && h("p", { class: "muted" }, code("hmac:…"), " stands for a secret or for content that is kept only as a digest. Any change to it is another act.");
}

/** @param {string} title @param {Body} body */
export function actCard(title, { act, command, summaries, held, gaps }) {
  if (!act) return command ? card(title, h("pre", { class: "command" }, command)) : undefined;
  const unseen = act.coverage === "opaque" ? "caveat could not read what this runs." : "caveat understood only part of this.";
  return card(title,
    command && h("pre", { class: "command" }, command),
    digests(command),
    h("ol", { class: "steps" }, act.actions.map((action, place) => step(action, summaries?.[place], held?.includes(place) ?? false))),
    act.coverage !== "full" && notice("warn", h("strong", {}, unseen), bullets(gaps)),
    folded("The exact act, as it is fingerprinted", () => json(act)));
}

/** Who made a call, and where. @param {Body} body @param {string} machine */
export const origin = ({ actor, session, adapter, depth, workspace, destination, rule }, machine) => facts([
  ["Agent", actor && h("a", { href: toReceipts({ actor }) }, actor)],
  ["Session", session && h("a", { href: toSession(session, machine) }, session)],
  ["Machine", machine],
  ["Adapter", adapter && [adapter, depth === "observed" && [" ", badge("observed", "observed, not enforced")]]],
  ["Workspace", workspace && code(workspace)],
  ["Destination", destination && code(destination)],
  ["Rule", rule && h("a", { href: toReceipts({ rule }) }, rule)],
]);
