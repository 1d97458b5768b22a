// Calls the server.
/** @import {Query} from "./types.js" */
import { search } from "./address.js";

export const root = "/api/v1";

/** Tells of a "signedout" when the server no longer knows this browser. */
export const account = new EventTarget();

/** The server's refusal. The status is 0 if it did not answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status @param {string} [signIn] where a person signs in */
  constructor(message, status, signIn) {
    super(message);
    this.status = status;
    this.signIn = signIn;
  }
}

/** Moves the proof that a sign-in link gave from the address bar to where this origin's other tabs find it. */
export function keepProof() {
  const [, proof] = /^#proof=(\w+)$/.exec(location.hash) ?? [];
  if (proof) {
    localStorage.setItem("proof", proof);
    history.replaceState(null, "", "/");
  }
}

const unreachable = "The server does not answer. Check your connection and that caveat serve is running, then try again.";

/** @param {string} path @param {RequestInit} options */
async function call(path, options) {
  const response = await fetch(root + path, options).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  options.signal?.throwIfAborted();
  if (response?.ok && answer) return answer;
  const refusal = answer?.error ? new Refusal(answer.error, response?.status ?? 0, answer.sign_in) : new Refusal(unreachable, 0);
  if (refusal.status === 401) account.dispatchEvent(new CustomEvent("signedout", { detail: refusal.signIn }));
  throw refusal;
}

/**
 * @template T
 * @param {string} path @param {Query} query @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export const get = (path, query = {}, signal) => call(path + search(query), { signal });

/**
 * @template T
 * @param {"POST" | "DELETE"} method @param {string} path @param {object} body
 * @returns {Promise<T>}
 */
export function send(method, path, body = {}) {
  const headers = { "Content-Type": "application/json", "Caveat-Proof": localStorage.getItem("proof") ?? "" };
  return call(path, { method, headers, body: JSON.stringify(body) });
}

/** For a catch: turns "not found" into undefined. @param {unknown} error */
export function ifMissing(error) {
  if (error instanceof Refusal && error.status === 404) return undefined;
  throw error;
}
