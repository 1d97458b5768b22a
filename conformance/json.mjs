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
const tokens = /"[^"]*"|[{}[\]]|[^\s"{}[\],:]+/g;

/**
 * Reads a JSON object, within the limits that the specification sets.
 * @param {Uint8Array} bytes
 * @returns {Record<string, any>}
 */
export function parseObject(bytes) {
  const text = readable(bytes);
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
      need(!(value in parent.value), `the name ${JSON.stringify(value).slice(0, 40)} is repeated`);
      parent.name = value;
    } else {
      parent.value[parent.name] = value;
      parent.name = undefined;
    }
    if (token === "{" || token === "[") open.push({ value });
    need(open.length - 1 <= 10_000, "the JSON is nested too deeply");
  }
  need(isObject(open[0].value[0]), "not a JSON object");
  return open[0].value[0];
}

/** @param {Uint8Array} bytes */
function readable(bytes) {
  for (let i = 0, values = 0, quoted = false; i < bytes.length; i++) {
    const character = String.fromCharCode(bytes[i]);
    if (character === "\\") i++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && ",[{".includes(character)) need(++values <= 2 ** 18, "the JSON holds too many values");
  }
  try {
    const text = utf8.decode(bytes);
    JSON.parse(text);
    // With no quote left inside it, a string is one simple match, however long it is.
    return text.replace(/\\./g, (escape) => (escape === '\\"' ? "\\u0022" : escape));
  } catch {
    throw new Invalid("not JSON in UTF-8");
  }
}

/** @param {string} token */
function valueOf(token) {
  if (token === "{") return Object.create(null);
  if (token === "[") return [];
  need(/^("|true$|false$|\d{1,15}$)/.test(token), "a value is null, or a number is not a count of at most 15 digits");
  const value = JSON.parse(token);
  need(typeof value !== "string" || !/\p{Surrogate}/u.test(value), "a string holds half a surrogate pair");
  return value;
}

/**
 * RFC 8785, without recursion, since an act may be nested deeper than the stack.
 * @param {unknown} root
 */
export function canonical(root) {
  let text = "";
  /** @type {[prefix: string, value?: unknown][]} */
  const todo = [["", root]];
  for (let next; (next = todo.pop()); ) {
    const [prefix, value] = next;
    text += prefix;
    if (Array.isArray(value)) {
      text += "[";
      todo.push(["]"]);
      for (let i = value.length; i--; ) todo.push([i ? "," : "", value[i]]);
    } else if (isObject(value)) {
      const names = Object.keys(value).sort();
      text += "{";
      todo.push(["}"]);
      for (let i = names.length; i--; ) todo.push([`${i ? "," : ""}${JSON.stringify(names[i])}:`, value[names[i]]]);
    } else {
      text += JSON.stringify(value) ?? "";
    }
  }
  return text;
}
