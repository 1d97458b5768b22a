// Tables, and lists that come a page at a time.
/** @import {Child} from "../dom.js" */
/** @import {View} from "../router.js" */
/** @import {Page, Query} from "../types.js" */
import { add, fill, h } from "../dom.js";
import { watch } from "../live.js";
import { failure } from "./layout.js";

/**
 * @template T
 * @typedef {[title: string, cell: (item: T) => Child, style?: "wide" | "number"]} Column
 */

/**
 * @template T
 * @param {Column<T>[]} columns @param {T[]} items
 */
const rows = (columns, items) =>
  items.map((item) => h("tr", {}, columns.map(([title, cell, style]) => h("td", { class: style, "data-title": title }, cell(item)))));

/**
 * @template T
 * @param {Column<T>[]} columns @param {T[]} items
 */
export const table = (columns, items) => h("table", {},
  h("thead", {}, h("tr", {}, columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title)))),
  h("tbody", {}, rows(columns, items)));

/** The link that a row leads to, which j and k move between. @param {string} href @param {Child[]} content */
export const rowLink = (href, ...content) => h("a", { href, "data-row": true }, content);

/**
 * A button that loads the rest of a list.
 * @template T
 * @param {View} view @param {string} path @param {Query} query @param {string | undefined} cursor @param {(items: T[]) => void} show
 */
export function more(view, path, query, cursor, show) {
  const trouble = h("div");
  const button = h("button", { id: "more", hidden: !cursor }, "Show more");
  let loading = false;
  button.addEventListener("click", async () => {
    if (loading) return;
    loading = true;
    try {
      /** @type {Page<T>} */
      const page = await view.get(path, { ...query, cursor });
      cursor = page.next;
      button.hidden = !cursor;
      fill(trouble);
      show(page.items);
    } catch (error) {
      fill(trouble, failure(error));
    }
    loading = false;
  });
  return h("div", { class: "more" }, trouble, button);
}

/**
 * A button that appears when a page is out of date. Rows that moved by themselves would be hard to read and to hit.
 * @param {View} view @param {() => Promise<boolean>} stale
 */
export function newer(view, stale) {
  const button = h("button", { id: "newer", class: "primary newer", hidden: true, onclick: view.reload }, "Show what is new");
  watch("receipts", view.signal, async () => (button.hidden &&= !(await stale())));
  return button;
}

/**
 * A table of all that a route lists, or else what `nothing` says.
 * @template T
 * @param {View} view @param {string} path @param {Query} query @param {Column<T>[]} columns @param {Child} nothing
 */
export async function pagedTable(view, path, query, columns, nothing) {
  /** @type {Page<T>} */
  const { items, next } = await view.get(path, query);
  const shown = table(columns, items);
  const stale = async () => {
    /** @type {Page<T>} */
    const latest = await view.get(path, { ...query, limit: "1" });
    return JSON.stringify(latest.items[0]) !== JSON.stringify(items[0]);
  };
  /** @param {T[]} rest */
  const show = (rest) => add(shown.tBodies[0], rows(columns, rest));
  return [newer(view, stale), items.length ? shown : nothing, more(view, path, query, next, show)];
}
