// Makes elements. A string only ever becomes a text node or an attribute's value, with hidden characters spelt out.
import { pieces, printable } from "./text.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Children} Child */
/** @typedef {ArrayLike<Child>} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @param {Element} parent @param {Child} child */
export function add(parent, child) {
  if (child instanceof Node) {
    parent.append(child);
  } else if (Array.isArray(child)) {
    for (const each of child) add(parent, each);
  } else if (child || child === 0) {
    pieces(String(child)).forEach((piece, place) => {
      const marked = place % 2 && parent instanceof HTMLElement;
      parent.append(marked ? h("mark", { class: "unseen", title: "Hidden characters" }, piece) : piece);
    });
  }
}

/** Replaces what an element holds. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  add(parent, children);
}

/**
 * Fills an element again without taking the keyboard's place from someone who is in it.
 * @param {Element} parent @param {Child[]} children
 */
export function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  fill(parent, children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.replace(/^on/, ""), value);
    } else if (value !== undefined && value !== false) {
      // A field's value is sent back, so it stays exact.
      element.setAttribute(name, value === true ? "" : name === "value" ? String(value) : printable(String(value)));
    }
  }
  add(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
