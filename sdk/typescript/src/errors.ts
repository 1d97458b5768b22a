import type { Answer } from "./messages.js";

/** The tool did not run. */
export class CaveatError extends Error {
  override name = this.constructor.name;
}

/** The gate gave no answer. */
export class GateError extends CaveatError {}

/** The gate did not let the call proceed. The message is meant for the model. */
export class Refused extends CaveatError {
  constructor(readonly answer: Answer) {
    super(`caveat: ${answer.reason} ${answer.advice ?? ""}`.trimEnd());
  }
}

/** The call may proceed once a person approves it. */
export class Held extends Refused {
  /** The id to give to `caveat approve`. */
  get approval(): string {
    return this.answer.approval ?? "";
  }
}
