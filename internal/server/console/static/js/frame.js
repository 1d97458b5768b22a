// What surrounds every page: the menu, the count of waiting requests, and the state of the connection and the logs.
/** @import {Approval, Machine, Me, Page} from "./types.js" */
import { here, to } from "./address.js";
import { account, get, send } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { capital, count } from "./format.js";
import { bindKeys } from "./keyboard.js";
import { changes, watch } from "./live.js";
import { failure, logo, notice } from "./parts/layout.js";
import { sectionsFor } from "./sections.js";
import { themePicker } from "./theme.js";

/** @param {Me} me @param {AbortSignal} signal */
export function frame(me, signal) {
  const sections = sectionsFor(me);
  const help = bindKeys(sections, signal);
  const main = h("main", { tabindex: -1, "aria-busy": "true" });
  const waiting = h("span", { class: "count", id: "waiting" });
  const links = sections.map(({ name, icon }) => h("a", { href: to(name) },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })), capital(name), name === "approvals" && waiting));
  const trouble = h("div");

  function entitle() {
    document.title = `${waiting.textContent && `(${waiting.textContent}) `}${main.querySelector("h1")?.textContent ?? "Loading"} · caveat`;
  }

  watch("approvals", signal, async () => {
    /** @type {Page<Approval>} */
    const { items, next } = await get("/approvals", {}, signal);
    fill(waiting, items.length > 0 && `${items.length}${next ? "+" : ""}`);
    entitle();
  })();

  const signOut = () => send("POST", "/signout").then(() => {
    localStorage.removeItem("proof");
    account.dispatchEvent(new CustomEvent("signedout", { detail: me.mode === "team" && "/signin" }));
  }, (error) => fill(trouble, failure(error)));

  const content = [
    h("header", { class: "side" },
      h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the page"),
      h("a", { class: "brand", href: to("approvals") }, logo(), "caveat", h("small", {}, me.mode)),
      h("nav", { "aria-label": "Sections" }, links)),
    h("div", { class: "page" }, h("div", { role: "status" }, connection(signal), me.mode === "local" && logState(signal), trouble), main),
    h("footer", { class: "side" },
      h("p", {}, h("strong", {}, me.name), h("small", {}, me.role)),
      themePicker(),
      h("p", { class: "buttons" }, h("button", { onclick: () => help.showModal() }, "Keys"), h("button", { id: "sign-out", onclick: signOut }, "Sign out"))),
    help,
  ];

  function onShown() {
    links.forEach((link, place) => (link.ariaCurrent = sections[place].name === here().page ? "page" : null));
    entitle();
  }
  return { content, main, onShown };
}

/** @param {AbortSignal} signal */
function connection(signal) {
  const state = h("div");
  const lost = "The server does not answer, so this page may be out of date. It will reconnect by itself.";
  changes.addEventListener("connected", () => fill(state), { signal });
  changes.addEventListener("disconnected", () => state.hasChildNodes() || fill(state, notice("warn", lost)), { signal });
  return state;
}

/** Says when one's own log is faulty, or still being read. @param {AbortSignal} signal */
function logState(signal) {
  const state = h("div");
  let told = "";
  watch("receipts", signal, async () => {
    /** @type {Page<Machine>} */
    const { items: [log] } = await get("/machines", {}, signal);
    const text = log.fault ? `The log does not verify: ${log.fault}. Run caveat verify for the details.`
      : log.behind ? `Still reading ${count(log.behind, "receipt")}. Approvals are up to date; other pages lack the newest.` : "";
    if (text !== told) fill(state, text && notice(log.fault ? "block" : "info", text));
    told = text;
  });
  return state;
}
