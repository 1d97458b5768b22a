// Receipts as a story, in order.
/** @import {Receipt} from "../types.js" */
import { to } from "../address.js";
import { h } from "../dom.js";
import { at } from "../format.js";
import { excerpt } from "../text.js";
import { badge, threatBadge, toneOf, verdictOf, verification } from "./badges.js";
import { code } from "./layout.js";
import { rowLink } from "./list.js";
import { signalText } from "./risk.js";
import { describe, settledBy } from "./wording.js";

/** A receipt in a line or two, as a link to all of it. @param {Receipt} receipt */
export function summary(receipt) {
  const body = receipt.body ?? {};
  const says = describe(receipt);
  const told = body.command && says !== body.command;
  return [
    rowLink(to("receipts", receipt.id), body.command ? code(excerpt(body.command.replace(/(hmac:[0-9a-f]{6})[0-9a-f]{26}\b/g, "$1…"))) : excerpt(says)),
    h("p", { class: "muted" }, excerpt([told && says, !body.command && body.reason, settledBy(body), receipt.problem].filter(Boolean).join(" · "))),
  ];
}

/** @param {Receipt} receipt @param {boolean} current */
export function moment(receipt, current = false) {
  const { level, score, signals = [] } = receipt.body?.threat ?? {};
  const verdict = verdictOf(receipt);
  return h("li", { class: toneOf(verdict), "aria-current": current && "true" },
    h("span", { class: "muted" }, at(receipt.time)),
    h("span", {}, badge(verdict)),
    h("div", {},
      summary(receipt),
      receipt.verification !== "verified" && verification(receipt),
      signals.map((signal) => h("p", { class: "signal" }, threatBadge(level, score), " ", signalText(signal)))));
}

/** A timeline that grows a page at a time. A call that ended well says so on its own row, in place of its closure's. */
export function growingTimeline() {
  const list = h("ol", { class: "timeline" });
  /** @type {Map<string, Element>} */
  const rows = new Map();
  /** @param {Receipt[]} receipts */
  function extend(receipts) {
    for (const receipt of receipts) {
      const { outcome, about, threat } = receipt.body ?? {};
      const uneventful = outcome === "succeeded" && !threat?.signals && receipt.verification === "verified";
      const call = uneventful && rows.get(about?.digest.slice(0, receipt.id.length) ?? "");
      if (call) call.querySelector("[data-row]")?.after(h("small", { class: "ended" }, "✓ succeeded"));
      else rows.set(receipt.id, list.appendChild(moment(receipt)));
    }
  }
  return { list, extend };
}
