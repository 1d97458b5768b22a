// What a body must be, whatever surrounds it.
import { canonical, need, parseObject } from "./json.mjs";
import { sha256 } from "./tree.mjs";
import { checkTypes } from "./types.mjs";

/** @typedef {Record<string, any>} Body */

/** @param {Body} act */
export const fingerprint = (act) => sha256(canonical(act));

/** @param {{actions?: Record<string, string>[]}} act */
export function effectKey({ actions = [] }) {
  const effects = actions.filter(({ category }) => category !== "observation");
  const digests = (effects.length ? effects : actions).map(({ operation = "", system = "", target = "" }) => sha256(canonical({ operation, system, target })));
  return sha256(canonical([...new Set(digests)].sort()));
}

/** @param {Uint8Array} bytes */
export function readBody(bytes) {
  const body = parseObject(bytes);
  checkTypes(body, "body.schema.json");
  need(body.time, "the body has no time");
  if (body.act || body.fingerprint || body.effect_key) {
    need(body.act && body.fingerprint === fingerprint(body.act), "the fingerprint is not that of the act");
    need(body.effect_key === effectKey(body.act), "the effect key is not that of the act");
  }
  return body;
}
