// Keys that move about the console. None of them approves anything.
/** @import {Section} from "./sections.js" */
import { to } from "./address.js";
import { h } from "./dom.js";

/** Moves to the next or the previous row. In the inbox, that opens it. @param {number} by */
function step(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const focused = rows.findIndex((row) => row === document.activeElement);
  const row = rows[(focused < 0 ? rows.findIndex((each) => each.hasAttribute("aria-current")) : focused) + by];
  if (!(row instanceof HTMLElement)) return;
  row.focus();
  if (row.closest(".inbox")) row.click();
}

/** @param {Section[]} sections */
function helpDialog(sections) {
  const keys = [
    ...sections.map(({ key, name }) => [`g ${key}`, `Go to ${name}`]),
    ["j", "Next row"], ["k", "Previous row"], ["/", "Search"], ["a", "Move to Approve; Enter then approves"], ["d", "Move to Deny"], ["?", "This list"],
  ];
  const enabled = h("input", { type: "checkbox", checked: !localStorage.getItem("keys-off") });
  enabled.addEventListener("change", () => localStorage.setItem("keys-off", enabled.checked ? "" : "yes"));
  return h("dialog", { "aria-labelledby": "keys" },
    h("h2", { id: "keys" }, "Keyboard"),
    h("dl", { class: "facts" }, keys.map(([key, does]) => [h("dt", {}, key.split(" ").map((each) => h("kbd", {}, each))), h("dd", {}, does)])),
    h("form", { method: "dialog", class: "buttons" }, h("label", { class: "check" }, enabled, "Use these keys"), h("button", {}, "Close")));
}

/** Returns the dialog that lists the keys. @param {Section[]} sections @param {AbortSignal} signal */
export function bindKeys(sections, signal) {
  const help = helpDialog(sections);
  /** @type {Record<string, () => void>} */
  const plain = {
    j: () => step(1),
    k: () => step(-1),
    a: () => document.getElementById("approve")?.focus(),
    d: () => document.getElementById("deny")?.focus(),
    "/": () => document.getElementById("search")?.focus(),
    "?": () => help.showModal(),
  };
  let previous = "";
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), select, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || localStorage.getItem("keys-off")) return;
    const section = previous === "g" && sections.find(({ key }) => key === event.key);
    previous = section ? "" : event.key;
    const act = section ? () => location.assign(to(section.name)) : plain[event.key];
    if (act) {
      event.preventDefault();
      act();
    }
  }, { signal });
  return help;
}
