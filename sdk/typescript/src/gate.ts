import { randomUUID } from "node:crypto";

import { GateError, Held, Refused } from "./errors.js";
import { type Answer, type Event, encodeCall, encodeResult } from "./messages.js";
import { Child, Server, type Transport } from "./transports.js";

export interface GateOptions {
  /** An approval holds only in its session, which is new unless named. */
  session?: string;
  actor?: string;
  /** The program to start. The default is `caveat`, on PATH. */
  binary?: string;
  /** caveat's state directory. */
  dir?: string;
  /** A server to ask, in place of a process. */
  url?: string;
  token?: string;
  /** Milliseconds to wait for an answer. */
  timeout?: number;
}

/** A connection to caveat: a `caveat check` process of its own or, with a url, a server. */
export class Gate {
  readonly session: string;
  readonly actor: string;
  readonly #transport: Transport;

  constructor({ session, actor = "", binary = "caveat", dir, url, token = "", timeout = 30_000 }: GateOptions = {}) {
    this.session = session || randomUUID();
    this.actor = actor;
    this.#transport = url ? new Server(url, token, timeout) : new Child(binary, ["check", ...(dir ? ["--dir", dir] : [])], timeout);
  }

  /**
   * Wraps a tool function, sync or async, so that it runs only when the gate lets it.
   * The function gets its one argument and no other, so that what runs is what was judged.
   */
  guard<Input = void, Output = unknown>(tool: string, act: (input: Input) => Output): (input: Input) => Promise<Awaited<Output>> {
    if (act.length > 1) throw new TypeError(`${tool} must take one object of arguments; for any other function use run`);
    return (input) => {
      const named = typeof input === "object" && !Array.isArray(input) ? input : { input };
      return this.run({ runtime: "sdk", tool, arguments: named }, () => act(input));
    };
  }

  /** Calls act if the gate lets the event proceed, and reports how it ended. */
  async run<Output>(event: Event, act: () => Output): Promise<Awaited<Output>> {
    const call = this.#complete(event);
    const judged = encodeCall(call);
    admit(await this.#send(judged));
    const result = { kind: "result", session: call.session, actor: call.actor, id: call.id };
    if (encodeCall(call) !== judged) {
      await this.#report(encodeResult({ ...result, outcome: "never_ran" }));
      throw new GateError("the arguments changed while they were judged; give each call its own");
    }
    let output: Awaited<Output>;
    try {
      output = await act();
    } catch (error) {
      await this.#report(encodeResult({ ...result, error: String(error), outcome: "failed" }));
      throw error;
    }
    await this.#report(encodeResult({ ...result, output }));
    return output;
  }

  /** Gives the gate's answer, which leaves a receipt and may spend an approval. The caller must obey it. */
  async check(event: Event): Promise<Answer> {
    return this.#send(encodeCall(this.#complete(event)));
  }

  /** Tells the gate what the user asked, so that it knows which recipients and hosts are the user's own choice. */
  async prompt(text: string): Promise<void> {
    await this.#send(encodeCall({ kind: "prompt", session: this.session, actor: this.actor, text }));
  }

  close(): void {
    this.#transport.close();
  }

  #complete(event: Event): Event {
    const { session = this.session, actor = this.actor, cwd = process.cwd(), id = randomUUID() } = event;
    return { ...event, session, actor, cwd, id };
  }

  async #send(event: string): Promise<Answer> {
    try {
      return JSON.parse(await this.#transport.exchange(event)) as Answer;
    } catch (cause) {
      throw new GateError(`caveat gave no answer: ${(cause as Error).message}`, { cause });
    }
  }

  /** The tool has run. An exception now would lose its output and invite a second run. */
  async #report(result: string): Promise<void> {
    const error = await this.#send(result).then((answer) => answer.error, String);
    if (error) process.emitWarning(`the end of a call is not on record: ${error}`);
  }
}

function admit(answer: Answer | null): void {
  if (answer?.decision === "ask") throw new Held(answer);
  if (answer?.decision === "block") throw new Refused(answer);
  if (answer?.decision !== "allow" && answer?.decision !== "warn") {
    throw new GateError(`caveat's answer has no decision: ${JSON.stringify(answer)}`);
  }
}
