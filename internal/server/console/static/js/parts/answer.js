// Where a request stands, and the buttons that answer it.
/** @import {Approval, Me} from "../types.js" */
import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { ago } from "../format.js";
import { badge } from "./badges.js";
import { code, failure, notice } from "./layout.js";

/** A click that was meant for whatever stood here a moment ago must not approve. */
const armedAfter = 600;

/** @param {Approval} approval */
function standing({ state, expires, quorum, approvers, next_session: nextSession }) {
  const people = h("p", { class: "badges" }, approvers.map((name) => badge("granted", `✓ ${name}`)));
  if (state === "granted") {
    const who = nextSession ? "The agent, or its next session," : "The agent";
    return [notice("good", h("strong", {}, "Approved. "), `${who} can now retry this exact act, once. The approval lapses `, ago(expires), "."), people];
  }
  if (state === "denied") return notice("block", h("strong", {}, "Denied. "), "The act is refused, however it is spelt. The denial lapses ", ago(expires), ".");
  const progress = quorum > 1 ? [h("strong", {}, `${approvers.length} of ${quorum} approvals. `), `It needs ${quorum} different people.`] : "An approval lets this exact act run once.";
  return [h("p", {}, progress, " The request lapses ", ago(expires), "."), people];
}

/** @param {Approval} approval @param {Me} me @param {(answered: Approval) => void} onAnswer */
function controls({ id, state, approvers, next_session: forNextSession, terminal_only: terminalOnly }, me, onAnswer) {
  if (!me.permissions.includes("approve")) return h("p", { class: "muted" }, `As a ${me.role} you cannot answer. Send this page's address to an approver.`);
  const trouble = h("div");
  const nextSession = h("input", { type: "checkbox", id: "next-session", checked: forNextSession });
  const shown = performance.now();
  let sending = false;

  /** @param {"approve" | "deny"} verb */
  async function answer(verb) {
    if (sending || performance.now() - shown < armedAfter) return;
    sending = true;
    try {
      onAnswer(await send("POST", `/approvals/${id}/${verb}`, { next_session: nextSession.checked }));
    } catch (error) {
      fill(trouble, failure(error));
    }
    sending = false;
  }

  const mine = state === "pending" && approvers.includes(me.name);
  const mayApprove = state !== "granted" && !terminalOnly && !mine;
  const buttons = h("p", { class: "buttons", "aria-disabled": "true" },
    mayApprove && h("button", { id: "approve", class: state === "pending" && "primary", onclick: () => answer("approve") }, state === "denied" ? "Approve after all" : "Approve once"),
    state !== "denied" && h("button", { id: "deny", class: "danger", onclick: () => answer("deny") }, state === "granted" ? "Take back and deny" : "Deny"));
  setTimeout(() => buttons.removeAttribute("aria-disabled"), armedAfter + 1);
  return [
    mine && notice("info", "You have approved. Send this page's address to another approver."),
    terminalOnly && state !== "granted" && notice("info", "Approvers sign this request with their SSH keys. Each runs ", code(`caveat approve ${id}`), " on that machine."),
    mayApprove && h("label", { class: "check" }, nextSession, "Let the agent's next session use it, as a headless run needs"),
    mayApprove && approvers.length > 0 && h("small", {}, "All approvers must agree on that. If you change it, the count starts again from you."),
    trouble,
    buttons,
  ];
}

/** @param {Approval} approval @param {Me} me @param {(answered: Approval) => void} onAnswer */
export const answerPanel = (approval, me, onAnswer) => [standing(approval), controls(approval, me, onAnswer)];
