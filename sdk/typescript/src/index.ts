/** Put a tool function behind caveat. Every decision is the gate's; this package only carries them. */

export { CaveatError, GateError, Held, Refused } from "./errors.js";
export { Gate, type GateOptions } from "./gate.js";
export type { Action, Answer, Event } from "./messages.js";
