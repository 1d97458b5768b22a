// One request, in full. Only its standing changes while it is shown, so what a person reads is what they answer.
/** @import {View} from "../router.js" */
/** @import {Approval, Story} from "../types.js" */
import { to } from "../address.js";
import { ifMissing } from "../api.js";
import { fill, h } from "../dom.js";
import { ago } from "../format.js";
import { watch } from "../live.js";
import { actCard, origin } from "./act.js";
import { answerPanel } from "./answer.js";
import { badge } from "./badges.js";
import { card, code, empty, notice } from "./layout.js";
import { riskCards } from "./risk.js";
import { moment } from "./timeline.js";

/** @param {Story | undefined} story */
function closed(story) {
  const spent = story?.related.some(({ body }) => body?.authority === "lease");
  return [
    notice(spent ? "good" : "info", h("strong", {}, "This request is closed. "),
      spent ? "It was approved, and the agent's retry has used the approval." : "It lapsed or was settled. If the agent tries again, a new request appears."),
    h("ol", { class: "timeline narrow" }, story?.related.map((each) => moment(each))),
  ];
}

/** @param {View} view @param {string} id */
export async function request(view, id) {
  const path = encodeURIComponent(id);
  /** @returns {Promise<Approval | undefined>} */
  const loadOpen = () => view.get(`/approvals/${path}`).catch(ifMissing);
  /** @returns {Promise<Story | undefined>} */
  const loadStory = () => view.get(`/receipts/${path}`).catch(ifMissing);

  const open = await loadOpen();
  const story = open ? undefined : await loadStory();
  const body = open?.request ?? story?.body;
  if (body?.decision !== "ask") {
    return empty("No request has this id", "Check that the link is whole, and is for this server. Its id is ", code(id), ". ", h("a", { href: to("approvals") }, "Go to the inbox"), ".");
  }

  const state = h("span");
  const panel = h("div", { id: "answer", class: "stack", tabindex: -1, "aria-live": "polite" });
  let shown = "";
  /** @param {Approval | undefined} approval @param {Story} [ending] */
  function show(approval, ending) {
    const standing = JSON.stringify(approval ? [approval.state, approval.approvers] : [ending?.related.length]);
    if (standing === shown) return;
    shown = standing;
    // The keyboard goes to the panel and not to a button, so that a second Enter does not undo the first.
    const focused = panel.contains(document.activeElement);
    fill(state, badge(approval?.state ?? "closed"));
    fill(panel, approval ? answerPanel(approval, view.me, show) : closed(ending));
    if (focused) panel.focus({ preventScroll: true });
  }
  show(open, story);

  let closing = !open;
  watch("approvals", view.signal, async () => {
    const [before, latest] = [shown, closing ? undefined : await loadOpen()];
    closing = !latest;
    // An answer given meanwhile is newer than what was just read.
    if (latest && before === shown) show(latest);
    if (closing) show(undefined, await loadStory());
  });
  watch("receipts", view.signal, async () => closing && show(undefined, await loadStory()));

  return h("article", { class: "request" },
    h("header", {},
      h("p", { class: "badges muted" }, state, h("span", {}, "asked ", ago(open?.asked ?? story?.time)), h("a", { href: to("receipts", id) }, code(id))),
      h("h2", { tabindex: -1, "data-start": true }, body.reason)),
    story?.problem && notice("block", `This receipt does not verify: ${story.problem}.`),
    h("div", { class: "columns" },
      h("div", { class: "stack what" }, actCard(open ? "What will happen" : "What was asked", body)),
      h("div", { class: "stack why" }, riskCards(body), card("Who asks", origin(body, open?.machine ?? story?.machine ?? ""))),
      h("div", { class: "then" }, card("Answer", panel))));
}
