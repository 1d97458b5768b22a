// One request, in full. Only its standing changes while it is shown, so what a person reads is what they answer.
/** @import {View} from "../router.js" */
/** @import {Approval, Body, Page, Session, Story} from "../types.js" */
import { to, toSession } from "../address.js";
import { ifMissing } from "../api.js";
import { fill, h } from "../dom.js";
import { ago } from "../format.js";
import { watch } from "../live.js";
import { actCard, origin } from "./act.js";
import { answerPanel } from "./answer.js";
import { badge, threatBadge } from "./badges.js";
import { card, code, empty, notice } from "./layout.js";
import { riskCards } from "./risk.js";
import { moment } from "./timeline.js";

/** @param {Story | undefined} story */
function outcome(story) {
  const spent = story?.related.some(({ body }) => body?.authority === "lease");
  return [
    notice(spent ? "good" : "info", h("strong", {}, "This request is closed. "),
      spent ? "It was approved, and the agent's retry has used the approval." : "It lapsed or was settled. If the agent tries again, a new request appears."),
    h("ol", { class: "timeline narrow" }, story?.related.map((each) => moment(each))),
  ];
}

/** The session may have been steered since it asked. @param {View} view @param {Body} body @param {string} machine */
function threatNow(view, { session, threat }, machine) {
  if (!session) return undefined;
  const link = h("a", { id: "threat-now", class: "badges", href: toSession(session, machine) });
  /** @param {string} [level] @param {number} [score] */
  const show = (level, score) => fill(link, level && ["session is ", threatBadge(level, score)]);
  show(threat?.level, threat?.score);
  watch("receipts", view.signal, async () => {
    /** @type {Page<Session>} */
    const { items: [latest] } = await view.get("/sessions", { session, machine });
    if (latest?.threat_level) show(latest.threat_level, latest.threat_score);
  })();
  return link;
}

/** @param {View} view @param {string} id */
export async function request(view, id) {
  /** @returns {Promise<Approval | undefined>} */
  const loadOpen = () => view.get("/approvals", { id, state: "all" }).then(({ items }) => items[0]);
  /** @returns {Promise<Story | undefined>} */
  const loadStory = () => view.get(`/receipts/${encodeURIComponent(id)}`).catch(ifMissing);

  const open = await loadOpen();
  const story = open ? undefined : await loadStory();
  const body = open?.request ?? story?.body;
  if (!body || (!open && body.decision !== "ask")) {
    // A link can be faster than the machine's shipment.
    watch("approvals", view.signal, async () => (await loadOpen()) && view.reload());
    return empty("No request has this id", "Check that the link is whole, and is for this server. Its id is ", code(id), ". ", h("a", { href: to("approvals") }, "Go to the inbox"), ".");
  }

  const state = h("span");
  const panel = h("div", { id: "answer", class: "stack", tabindex: -1, "aria-live": "polite" });
  let shown = "";
  /** @param {Approval | undefined} approval @param {Story} [ending] */
  function show(approval, ending) {
    const standing = JSON.stringify(approval ? [approval.state, approval.approvers, approval.next_session] : [ending?.related.length]);
    if (standing === shown) return;
    shown = standing;
    // The keyboard goes to the panel and not to a button, so that a second Enter does not undo the first.
    const focused = panel.contains(document.activeElement);
    fill(state, badge(approval?.state ?? "closed"));
    fill(panel, approval ? answerPanel(approval, view.me, show) : outcome(ending));
    if (focused) panel.focus({ preventScroll: true });
  }
  show(open, story);

  let closed = !open;
  watch("approvals", view.signal, async () => {
    const before = shown;
    const latest = await loadOpen();
    const ending = latest ? undefined : await loadStory();
    closed = !latest;
    // An answer given meanwhile is newer than what was just read.
    if (before === shown) show(latest, ending);
  });
  // The receipt of the retry may arrive after the request has closed.
  watch("receipts", view.signal, async () => closed && show(undefined, await loadStory()));

  const machine = open?.machine ?? story?.machine ?? "";
  return h("article", { class: "request" },
    h("header", {},
      h("p", { class: "badges muted" }, state, h("span", {}, body.actor || "An agent", " asked ", ago(open?.asked ?? story?.time)),
        h("a", { href: to("receipts", id) }, code(id)), threatNow(view, body, machine)),
      h("h2", { tabindex: -1, "data-start": true }, body.reason)),
    story?.problem && notice("block", `This receipt does not verify: ${story.problem}.`),
    h("div", { class: "columns" },
      h("div", { class: "stack what" }, actCard(open ? "What will happen" : "What was asked", body)),
      h("div", { class: "stack why" }, riskCards(body)),
      h("div", { class: "who" }, card("Who asks", origin(body, machine))),
      h("div", { class: "then" }, card("Answer", panel))));
}
