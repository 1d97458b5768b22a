// What a body must be, whatever surrounds it.
import { canonical, isObject, need, parseObject } from "./json.mjs";
import { sha256 } from "./tree.mjs";

/** @typedef {(value: any) => boolean} Type */
/** @typedef {Record<string, any>} Body */

/** @type {Type} */
export const text = (value) => typeof value === "string";
/** @type {Type} */
const flag = (value) => typeof value === "boolean";
/** @type {Type} */
const count = (value) => typeof value === "bigint";
/** @type {Type} */
const hash = (value) => text(value) && /^[0-9a-f]{64}$/.test(value);
/** @type {Type} */
const time = (value) => text(value) && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/.test(value) && !Number.isNaN(Date.parse(value));
/** @type {(type: Type) => Type} */
const list = (type) => (value) => Array.isArray(value) && value.every(type);
/** @type {(members: Record<string, Type>) => Type} */
export const object = (members) => (value) => isObject(value) && Object.entries(members).every(([name, type]) => !(name in value) || type(value[name]));

const reference = object({ index: count, digest: hash });
const isBody = object({
  time, expires: time, decision: text, depth: text, authority: text, fingerprint: text, effect_key: text,
  policy: text, actor: text, destination: text, session: text, workspace: text, key: text,
  fault: flag, next_session: flag, held: list(count), request: reference, erases: reference, about: reference,
  act: object({ actions: list(object({ category: text, system: text, operation: text, target: text })) }),
  panel: object({ quorum: count, approvers: list(text) }),
  signatures: list(object({ key: text, signature: text })),
  vouches: object({ size: count, peaks: list(hash), since: list(object({ size: count, root: hash })) }),
});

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
  need(isBody(body) && body.time, "a member of the body is missing or has the wrong type");
  if (body.act || body.fingerprint || body.effect_key) {
    need(body.act && body.fingerprint === fingerprint(body.act), "the fingerprint is not that of the act");
    need(body.effect_key === effectKey(body.act), "the effect key is not that of the act");
  }
  return body;
}
