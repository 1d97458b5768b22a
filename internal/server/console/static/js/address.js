// Spells the addresses of pages and of API calls.
/** @import {Query} from "./types.js" */

/** @param {Query} query */
export function search(query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The link to a page, such as to("receipts", id). @param {string} page @param {string} [id] @param {Query} query */
export const to = (page, id, query = {}) => `#/${page}${id ? `/${encodeURIComponent(id)}` : ""}${search(query)}`;

/** @param {string} session @param {string} machine */
export const toSession = (session, machine) => to("sessions", session, { machine });

/** @param {Query} query */
export const toReceipts = (query) => to("receipts", "", query);

/** @param {Query} query */
export const toGraph = (query) => to("graph", "", query);

/** The page that the address bar names. */
export function here() {
  const [, page = "", id = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this reads a damaged link as far as it can.
  const decoded = new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id") ?? "";
  return { page: page || "approvals", id: decoded, query: Object.fromEntries(new URLSearchParams(query)) };
}
