// Shows the page that the address names.
/** @import {Child} from "./dom.js" */
/** @import {Me, Query} from "./types.js" */
import { here, to } from "./address.js";
import { get } from "./api.js";
import { fill, h, refill } from "./dom.js";
import { noteChanges } from "./live.js";
import { empty, failure, heading } from "./parts/layout.js";
import { sections } from "./sections.js";

/**
 * What a page is given.
 * @typedef {object} View
 * @property {Me} me
 * @property {string} id the item in the address, if any
 * @property {Query} query
 * @property {AbortSignal} signal aborted when the person leaves the page
 * @property {<T>(path: string, query?: Query) => Promise<T>} get
 * @property {() => void} reload
 */

/** @typedef {(view: View) => Promise<Child>} Render */

/** @type {Render} */
async function notFound() {
  return [heading("No such page"), empty("This address leads nowhere", "The link may be cut short. ", h("a", { href: to("approvals") }, "Go to the inbox"), ".")];
}

/** @param {HTMLElement} main @param {Me} me @param {AbortSignal} signedIn @param {() => void} onShown */
export function route(main, me, signedIn, onShown) {
  let leave = new AbortController();
  let shown = "";

  async function show() {
    leave.abort();
    leave = new AbortController();
    const { signal } = leave;
    noteChanges(signal);
    const { page, id, query } = here();
    const section = sections.find(({ name }) => name === page);
    const render = (id ? section?.one : section?.list) ?? notFound;
    main.setAttribute("aria-busy", "true");
    const content = await render({ me, id, query, signal, reload: show, get: (path, params) => get(path, params, signal) }).catch((error) => [
      heading("This page did not load"),
      failure(error),
      h("p", { class: "buttons" }, h("button", { onclick: show }, "Try again"), h("a", { href: to(page) }, "Start this section afresh")),
    ]);
    if (signal.aborted) return;
    const moved = shown !== `${page}/${id}`;
    shown = `${page}/${id}`;
    (moved ? fill : refill)(main, content);
    main.removeAttribute("aria-busy");
    if (moved) scrollTo(0, 0);
    onShown();
    if (moved || document.activeElement === document.body) arrive(main);
  }

  addEventListener("hashchange", show, { signal: signedIn });
  signedIn.addEventListener("abort", () => leave.abort());
  show();
}

/** Puts the keyboard, and so a screen reader, at the start of what is new. @param {HTMLElement} main */
function arrive(main) {
  for (const current of document.querySelectorAll("main a[aria-current]")) {
    // Only the list that holds the link scrolls, and never the page.
    const [x, y] = [scrollX, scrollY];
    current.scrollIntoView({ block: "nearest", inline: "nearest" });
    scrollTo(x, y);
  }
  const start = main.querySelector("[data-start]") ?? main.querySelector("h1");
  if (start instanceof HTMLElement) start.focus({ preventScroll: true });
}
