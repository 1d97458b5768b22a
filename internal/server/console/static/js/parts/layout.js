// The plain pieces of which pages are made.
/** @import {Child} from "../dom.js" */
import { h } from "../dom.js";
import { sentence } from "../format.js";

/** @param {Child} title @param {Child} [about] @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  h("div", { class: "heading" }, h("div", {}, h("h1", { tabindex: -1 }, title), about && h("p", {}, about)), h("div", { class: "buttons" }, tools));

/** @param {Child} title @param {Child[]} content */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/** Says why there is nothing to show, and what would change that. @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));

/** @param {"info" | "good" | "warn" | "block"} tone @param {Child[]} content */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, content);

/** @param {unknown} error */
export const failure = (error) => h("div", { role: "alert" }, notice("block", sentence(error instanceof Error ? error.message : String(error))));

export const logo = () => h("img", { src: new URL("../../icon.svg", import.meta.url).href, alt: "" });

/** @param {Child} text */
export const code = (text) => h("code", {}, text);

/** @param {string} href @param {Child} text */
export const linkButton = (href, text) => h("a", { href, class: "button" }, text);

/** Names and values. Those with no value are left out. @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string[] | undefined} items */
export const bullets = (items) => items?.length ? h("ul", { class: "bullets" }, items.map((item) => h("li", {}, item))) : undefined;

/** Something long, made only when it is opened. @param {string} title @param {() => Child} content */
export function folded(title, content) {
  const details = h("details", {}, h("summary", {}, title));
  details.addEventListener("toggle", () => details.append(h("div", {}, content())), { once: true });
  return details;
}

/** @param {unknown} value */
export const json = (value) => h("pre", { class: "json" }, JSON.stringify(value, null, 2).split("\n").map((line) => h("div", {}, line)));

/** @param {string} label @param {string} text */
export function copyButton(label, text) {
  const button = h("button", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused; select the text to copy it";
    }
  });
  return button;
}
