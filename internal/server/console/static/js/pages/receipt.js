// One receipt in full, with its proof and the receipts that belong with it.
/** @import {View} from "../router.js" */
/** @import {Story} from "../types.js" */
import { to, toGraph, toReceipts } from "../address.js";
import { ifMissing } from "../api.js";
import { h } from "../dom.js";
import { at, capital, number } from "../format.js";
import { actCard, origin } from "../parts/act.js";
import { badge, verdictOf, verification } from "../parts/badges.js";
import { card, code, copyButton, empty, facts, folded, heading, json, linkButton, notice } from "../parts/layout.js";
import { riskCards } from "../parts/risk.js";
import { moment } from "../parts/timeline.js";
import { describe, incidentClasses, settledBy } from "../parts/wording.js";

/** @param {Story} story */
function proofCard(story) {
  const { fingerprint, effect_key: effectKey, policy } = story.body ?? {};
  const meaning = {
    verified: "Its signature, its body and its place in the log all check.",
    erased: "A person erased its body. Its signature and its place in the log still check.",
  }[story.verification];
  return card(["Proof", verification(story)],
    meaning && h("p", { class: "muted" }, meaning),
    facts([
      ["Index", number(story.index)],
      ["Fingerprint", fingerprint && code(fingerprint)],
      ["Effect key", effectKey && h("a", { href: toReceipts({ effect_key: effectKey }), title: "Every call with the same effect" }, code(effectKey))],
      ["Policy", policy && code(policy)],
    ]),
    story.body && folded("The signed body", () => json(story.body)),
    h("p", {}, copyButton("Copy the signed line", story.signed)));
}

/** @param {View} view */
export async function receipt(view) {
  /** @type {Story | undefined} */
  const story = await view.get(`/receipts/${encodeURIComponent(view.id)}`).catch(ifMissing);
  if (!story) return [heading("Receipt"), empty("No receipt has this id", "An id is 16 hex digits, and this is ", code(view.id), ". ", h("a", { href: to("receipts") }, "Search the receipts"), ".")];

  const body = story.body ?? {};
  const all = [...story.related, story].sort((a, b) => Date.parse(a.time ?? "") - Date.parse(b.time ?? "") || a.index - b.index);
  const advice = story.kind === "incident" && incidentClasses.get(body.incident ?? "")?.[1];
  const opened = all.find((each) => each.body?.decision === "ask" && each.body.depth !== "observed");
  return [
    heading(["Receipt ", code(story.id)], h("span", { class: "badges" }, badge(verdictOf(story)), at(story.time), capital(settledBy(body) ?? "")),
      story.kind === "incident" && linkButton(toGraph({ question: "incident", id: story.id }), "What led to this?"),
      opened && linkButton(to("approvals", opened.id), "Open the request")),
    h("article", { class: "request" },
      story.problem && notice("block", h("strong", {}, "Do not trust this receipt: "), story.problem, ". Run ", code("caveat verify"), " on its machine."),
      h("header", {}, h("h2", {}, story.kind === "call" && body.reason ? body.reason : describe(story)), story.kind !== "call" && h("p", {}, body.reason)),
      advice && notice("info", advice),
      h("div", { class: "columns" },
        h("div", { class: "stack what" },
          actCard("What it does", body),
          card("Its story", h("ol", { class: "timeline narrow" }, all.map((each) => moment(each, each === story)))),
          proofCard(story)),
        h("div", { class: "stack why" }, riskCards(body), card("Where it came from", origin(body, story.machine))))),
  ];
}
