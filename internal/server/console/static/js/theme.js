// Light, dark, or as the system says.
import { h } from "./dom.js";

/** Tells of a "change", for what is drawn on a canvas. */
export const theme = new EventTarget();

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
  theme.dispatchEvent(new Event("change"));
}

export function startTheme() {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
  apply();
}

export function themePicker() {
  const names = { system: "System theme", light: "Light", dark: "Dark" };
  const picker = h("select", { id: "theme", "aria-label": "Theme" }, Object.entries(names).map(([value, name]) => h("option", { value }, name)));
  picker.value = localStorage.getItem("theme") ?? "system";
  picker.addEventListener("change", () => {
    localStorage.setItem("theme", picker.value);
    apply();
  });
  return picker;
}

/** Resolves one of base.css's colours under the present theme. @param {string} name */
export function colour(name) {
  const probe = document.body.appendChild(h("span"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}
