import { inspect } from "node:util";

/** A tool call. */
export type Event = { cwd?: string; session?: string; actor?: string; id?: string } & (
  | { runtime: "shell"; command: string }
  | { runtime: "file"; operation: "read" | "write" | "edit"; path: string; content?: string }
  | { runtime: "mcp"; server: string; tool: string; arguments?: unknown }
  | { runtime: "sdk" | "workflow" | "trace"; tool: string; arguments?: unknown }
  | { runtime: "http"; method: string; url: string; headers?: Record<string, string>; body?: string }
  | { runtime: "browser"; action: string; url: string; label?: string }
  | { runtime: "web3"; method: string; params?: unknown }
);

export interface Action {
  category: string;
  system: string;
  operation: string;
  target?: string;
  summary: string;
}

/** The gate's answer about a call. */
export interface Answer {
  decision: "allow" | "warn" | "ask" | "block";
  reason: string;
  fingerprint: string;
  effect_key: string;
  coverage: "full" | "partial" | "opaque";
  actions: Action[];
  patterns: { id: string }[];
  threat: { level: "clean" | "suspicious" | "compromised"; score: number };
  advice?: string;
  approval?: string;
  receipt?: string;
  error?: string;
}

/** Spells what JSON would drop or refuse. */
function loosely(_key: string, value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

/** An approval is bound to the spelling, so what has no faithful one is an error. */
function exactly(key: string, given: unknown): unknown {
  const value = loosely(key, given);
  const kind = typeof value === "object" && value !== null && !Array.isArray(value) && Object.getPrototypeOf(value);
  if (typeof value === "function" || typeof value === "symbol" || (kind && kind !== Object.prototype)) {
    throw new TypeError(`caveat cannot see inside "${key}"; pass plain data, or give it a toJSON method`);
  }
  return value;
}

export function encodeCall(event: object): string {
  return JSON.stringify(event, exactly);
}

/** The tool has run, so an output that is not JSON goes as text rather than as an error. */
export function encodeResult(event: { output?: unknown; [member: string]: unknown }): string {
  try {
    return JSON.stringify(event, loosely);
  } catch {
    return JSON.stringify({ ...event, output: inspect(event.output, { depth: 8, maxArrayLength: null, maxStringLength: null }) });
  }
}
