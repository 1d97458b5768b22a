// Words for numbers, times and identifiers.
import { h } from "./dom.js";

const numbers = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en");
const clock = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const short = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", ...clock });
const long = new Intl.DateTimeFormat("en", { year: "numeric", month: "short", day: "numeric", timeZoneName: "short", ...clock });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000]];

/** @param {number} value */
export const number = (value) => numbers.format(value);

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} identifier such as data_boundary */
export const words = (identifier = "") => identifier.replaceAll("_", " ");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes a sentence of the server's phrase. @param {string} text */
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");

/** Some browsers put a narrow space in a time, which would show as a hidden character. @param {string} text */
const plain = (text) => text.replace(/\s/g, " ");

/** @param {string | number} time */
export function stamp(time) {
  const date = new Date(time);
  return plain((date.getFullYear() === new Date().getFullYear() ? short : long).format(date));
}

/** @param {string} time */
function fromNow(time) {
  const ahead = Date.parse(time) - Date.now();
  const [unit, size] = units.find(([, each]) => Math.abs(ahead) >= each) ?? [];
  if (unit && size) return plain(relative.format(Math.round(ahead / size), unit));
  return ahead > 5000 ? "in under a minute" : "just now";
}

/** @param {string | undefined} time @param {(time: string) => string} spell */
function moment(time, spell) {
  if (!time || Number.isNaN(Date.parse(time))) return undefined;
  return h("time", { datetime: time, title: plain(long.format(new Date(time))), "data-moving": spell === fromNow }, spell(time));
}

/** A date and time. @param {string} [time] */
export const at = (time) => moment(time, stamp);

/** A time as a distance from now, which {@link tick} keeps true. @param {string} [time] */
export const ago = (time) => moment(time, fromNow);

export function tick() {
  for (const element of document.querySelectorAll("time[data-moving]")) {
    element.textContent = fromNow(element.getAttribute("datetime") ?? "");
  }
}
