// The inbox: the requests that wait for a person, beside the one that is open.
/** @import {View} from "../router.js" */
/** @import {Approval, Page} from "../types.js" */
import { to, toReceipts } from "../address.js";
import { fill, h, refill } from "../dom.js";
import { ago, capital } from "../format.js";
import { watch } from "../live.js";
import { badge, scoreTone } from "../parts/badges.js";
import { code, empty, heading } from "../parts/layout.js";
import { request } from "../parts/request.js";
import { gist } from "../parts/wording.js";
import { excerpt } from "../text.js";

const states = Object.entries({ pending: "waiting", granted: "approved", denied: "denied" });
const pageSize = 50;

/** @param {Approval} approval @param {View} view @param {string} chosen */
function row({ id, machine, asked, quorum, approvers, request: body }, view, chosen) {
  const total = body.score?.total ?? 0;
  const level = body.threat?.level ?? "clean";
  return h("li", {}, h("a", { id: `request-${id}`, href: to("approvals", id, view.query), "data-row": true, "aria-current": id === chosen && "true" },
    h("span", { class: `tile ${scoreTone(total)}`, title: "Score" }, total),
    h("div", {},
      h("strong", {}, excerpt(gist(body), 110)),
      h("p", { class: "badges muted" },
        excerpt([body.actor || body.adapter, view.me.mode === "team" && machine].filter(Boolean).join(" on "), 60), ago(asked),
        quorum > 1 && badge("", `${approvers.length} of ${quorum}`),
        level !== "clean" && badge(level)))));
}

/** @param {string} state */
function nothing(state) {
  if (state !== "pending") {
    const kind = state === "granted" ? "approval" : "denial";
    return empty(`No ${kind} is in force`, "Those that were used or have lapsed are among ", h("a", { href: toReceipts({ kind }) }, "the receipts"), ".");
  }
  return empty("Nothing is waiting for you", "When an agent tries something that needs a person, it appears here at once. To put an agent behind the gate, run ", code("caveat init"), ".");
}

/** @param {View} view */
export async function approvals(view) {
  const { state = "pending", cursor } = view.query;
  /** @returns {Promise<Page<Approval>>} */
  const load = () => view.get("/approvals", { state, cursor, limit: String(pageSize) });
  const first = await load();

  // Where there is room for both, the newest request opens. The address pins it, so a newer one never takes its place.
  const chosen = view.id || (matchMedia("(min-width: 900px)").matches && first.items[0]?.id) || "";
  if (chosen) history.replaceState(null, "", to("approvals", chosen, view.query));

  const list = h("div");
  /** @param {Page<Approval>} page */
  const show = ({ items, next }) => refill(list,
    items.length ? h("ul", {}, items.map((each) => row(each, view, chosen))) : nothing(state),
    h("p", { class: "buttons more" },
      cursor && h("a", { href: to("approvals", "", { state }) }, "Newest"),
      next && h("a", { href: to("approvals", "", { state, cursor: next }) }, "Older")));
  let shown = first;
  show(shown);
  watch("approvals", view.signal, async () => {
    const latest = await load();
    if (JSON.stringify(latest) !== JSON.stringify(shown)) show((shown = latest));
  });

  const tabs = h("nav", { class: "tabs", "aria-label": "State" }, states.map(([value, name]) =>
    h("a", { id: `tab-${value}`, href: to("approvals", "", { state: value }), "aria-current": value === state && "page" }, capital(name))));
  const detail = h("div", { class: "chosen" });
  if (chosen) fill(detail, h("a", { class: "back", href: to("approvals", "", view.query) }, "← All requests"), await request(view, chosen));
  return [heading("Approvals"), h("div", { class: chosen ? "split open" : "split" }, h("div", { class: "inbox" }, tabs, list), detail)];
}
