// Hears from the server when the approvals or the receipts change.
import { get, root } from "./api.js";

/** @typedef {"approvals" | "receipts"} Topic */

/** Tells of each topic, and of being "connected" and "disconnected". */
export const changes = new EventTarget();

const topics = ["approvals", "receipts"];
const retryAfter = 3000;
const pollInterval = 30_000;

/** @param {string} name */
const tell = (name) => changes.dispatchEvent(new Event(name));

/** The topics that have changed since each page began to load. @type {WeakMap<AbortSignal, Set<string>>} */
const missed = new WeakMap();

/** Call this before a page loads its data, so that its watchers make up for a change that comes meanwhile. @param {AbortSignal} signal */
export function noteChanges(signal) {
  const changed = new Set();
  missed.set(signal, changed);
  for (const topic of topics) changes.addEventListener(topic, () => changed.add(topic), { signal });
}

/** Listens until the signal says to stop. @param {AbortSignal} signal */
export function listen(signal) {
  /** @type {EventSource | undefined} */
  let stream;
  let timer = 0;

  function stop() {
    stream?.close();
    clearTimeout(timer);
  }

  function start() {
    stop();
    // A browser gives one host six connections, so a tab that nobody sees must not keep one.
    if (signal.aborted || document.hidden) return;
    stream = new EventSource(`${root}/events`);
    for (const topic of topics) stream.addEventListener(topic, () => tell(topic));
    stream.onopen = () => tell("connected");
    stream.onerror = () => {
      stop();
      tell("disconnected");
      // A stream does not say why it failed. This call finds out if the sign-in has ended.
      get("/me").catch(() => {});
      timer = setTimeout(start, retryAfter);
    };
  }

  // This keeps the count in a hidden tab's title true.
  setInterval(() => tell("approvals"), pollInterval);
  document.addEventListener("visibilitychange", start, { signal });
  signal.addEventListener("abort", stop);
  start();
}

/**
 * Runs work after each change, one run at a time, so that a busy fleet cannot flood the server from a tab.
 * @param {Topic} topic @param {AbortSignal} signal @param {() => Promise<unknown>} work
 * @returns {() => void} runs it now
 */
export function watch(topic, signal, work) {
  const rest = topic === "approvals" ? 250 : 2000;
  let wanted = false;
  let running = false;
  async function run() {
    wanted = true;
    if (running) return;
    for (running = true; wanted && !signal.aborted; ) {
      wanted = false;
      // The frame shows when the server is away, and reconnecting counts as a change.
      await work().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    running = false;
  }
  changes.addEventListener(topic, run, { signal });
  if (missed.get(signal)?.has(topic)) run();
  return run;
}
