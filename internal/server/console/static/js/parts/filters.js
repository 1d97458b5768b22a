// A form whose values live in the address, so that every search is a link.
/** @import {Child} from "../dom.js" */
/** @import {Query} from "../types.js" */
import { to } from "../address.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { code } from "./layout.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string[]} [choices]
 * @property {"search" | "date"} [type]
 * @property {string} [hint]
 * @property {boolean} [required]
 */

/** @param {Field} field @param {string} value */
export function field({ name, label, choices, type, hint, required }, value = "") {
  const id = type === "search" ? "search" : `field-${name}`;
  const options = choices && [...new Set([...(required ? [] : [""]), ...choices, ...(value ? [value] : [])])];
  // A link may give a time, which a date field would drop.
  const unfit = type === "date" && !/^(\d{4}-\d\d-\d\d)?$/.test(value);
  const control = options
    ? h("select", { id, name }, options.map((each) => h("option", { value: each, selected: each === value }, words(each) || "any")))
    : h("input", { id, name, value, required, type: (!unfit && type) || "text", placeholder: hint, autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  return h("label", { class: type === "search" ? "field grow" : "field" }, label, control);
}

/** @param {HTMLFormElement} form */
export const valuesOf = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * What the address has beyond the fields shows as chips that remove it.
 * @param {string} page @param {Query} query @param {Field[]} fields @param {Query} fixed what every address keeps
 */
export function filters(page, query, fields, fixed = {}) {
  const others = Object.keys(query).filter((name) => !fields.some((each) => each.name === name));
  const form = h("form", { class: "filters", role: "search" },
    fields.map((each) => field(each, query[each.name])),
    h("button", { id: "find" }, "Search"),
    Object.keys(query).length > 0 && h("a", { href: to(page, "", fixed) }, "Clear"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.assign(to(page, "", { ...fixed, ...query, ...valuesOf(form) }));
  });
  form.addEventListener("change", (event) => event.target instanceof HTMLSelectElement && form.requestSubmit());
  /** @param {string} name @returns {Child} */
  const chip = (name) => h("a", { class: "button", href: to(page, "", { ...fixed, ...query, [name]: "" }), title: "Remove this filter" }, words(name), code(query[name]), "×");
  return [form, others.length > 0 && h("p", { class: "buttons chips" }, others.map(chip))];
}
