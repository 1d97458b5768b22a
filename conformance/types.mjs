// The types of members. The specification gives them as JSON Schemas, of which a verifier enforces only types and spellings.
import { readFileSync } from "node:fs";
import { isObject, need } from "./json.mjs";

/** @typedef {Record<string, any>} Schema */

/** @type {Record<string, Schema>} */
const schemas = Object.fromEntries(
  ["act", "body", "line"].map((name) => [`${name}.schema.json`, JSON.parse(readFileSync(new URL(`schemas/${name}.schema.json`, import.meta.url), "utf8"))]),
);

/** Nanoseconds since 1970, for a time that has passed its schema. A missing time is the start of the year 1. */
export function nanoseconds(time = "0001-01-01T00:00:00Z") {
  const [, seconds, fraction = "", zone] = /^(.{19})(?:\.(\d+))?(.*)$/.exec(time) ?? [];
  return BigInt(Date.parse(seconds + zone)) * 1_000_000n + BigInt(fraction.padEnd(9, "0").slice(0, 9));
}

/** @type {(value: any, schema: Schema) => boolean} */
function fits(value, { type, pattern, format, contentEncoding }) {
  if (type === "object") return isObject(value);
  if (type === "array") return Array.isArray(value);
  if (typeof value !== (type === "integer" ? "number" : type) || (pattern && !RegExp(pattern).test(value))) return false;
  if (format === "date-time") return new Date(value.slice(0, 10)).getUTCDate() === Number(value.slice(8, 10));
  return contentEncoding !== "base64" || value.length % 4 === 0;
}

/** @type {(value: unknown, reference: string) => void} */
export function checkTypes(value, reference) {
  /** @type {[name: string, value: any, schema: Schema, file: string][]} */
  const queue = [["the object", value, { $ref: reference }, ""]];
  for (let [name, value, schema, file] of queue) {
    if (schema.$ref) {
      const [other, definition] = schema.$ref.split("#/$defs/");
      file = other || file;
      schema = definition ? schemas[file].$defs[definition] : schemas[file];
    }
    need(fits(value, schema), `${JSON.stringify(name)} has the wrong type or spelling`);
    if (schema.items) for (const item of value) queue.push([name, item, schema.items, file]);
    for (const member of schema.type === "object" ? Object.keys(value) : []) {
      const inner = Object.hasOwn(schema.properties ?? {}, member) ? schema.properties[member] : schema.additionalProperties;
      if (inner) queue.push([member, value[member], inner, file]);
    }
  }
}
