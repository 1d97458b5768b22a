// JSON as receipts use it. JSON.parse alone would accept repeated names and lone surrogates, and read 1.0 as 1.

/** A breach of the specification, as opposed to a fault in this program. */
export class Invalid extends Error {}

/** @type {(condition: unknown, cause: string) => asserts condition} */
export const need = (condition, cause) => {
  if (!condition) throw new Invalid(cause);
};

/** @type {(value: unknown) => value is Record<string, any>} */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s"{}[\],:]+/g;

/**
 * Reads a JSON object. A number that is written in digits alone becomes a bigint.
 * @param {Uint8Array} bytes
 * @returns {Record<string, any>}
 */
export function parseObject(bytes) {
  let text;
  try {
    text = utf8.decode(bytes);
    JSON.parse(text);
  } catch {
    throw new Invalid("not JSON in UTF-8");
  }
  /** @type {{value: any, name?: string}[]} */
  const open = [{ value: [] }];
  for (const [token] of text.matchAll(tokens)) {
    if (token === "}" || token === "]") {
      open.pop();
      continue;
    }
    const value = valueOf(token);
    const parent = open[open.length - 1];
    if (Array.isArray(parent.value)) {
      parent.value.push(value);
    } else if (parent.name === undefined) {
      need(!(value in parent.value), `the name ${token} is repeated`);
      parent.name = value;
    } else {
      parent.value[parent.name] = value;
      parent.name = undefined;
    }
    if (token === "{" || token === "[") open.push({ value });
  }
  need(isObject(open[0].value[0]), "not a JSON object");
  return open[0].value[0];
}

/** @param {string} token */
function valueOf(token) {
  if (token === "{") return Object.create(null);
  if (token === "[") return [];
  if (/^\d{1,20}$/.test(token)) return BigInt(token);
  const value = JSON.parse(token);
  need(typeof value !== "string" || !/\p{Surrogate}/u.test(value), "a string holds half a surrogate pair");
  return value;
}

/**
 * RFC 8785, for the strings, arrays and objects that an act holds.
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  need(isObject(value), "an act holds only strings, arrays and objects");
  return `{${Object.keys(value).sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`).join()}}`;
}
