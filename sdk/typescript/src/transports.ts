import { type ChildProcess, spawn } from "node:child_process";
import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** Sends one event and gives its answer. */
export interface Transport {
  exchange(event: string): Promise<string>;
  close(): void;
}

interface Waiter {
  resolve(answer: string): void;
  reject(cause: Error): void;
  timer: NodeJS.Timeout;
}

/** A `caveat check` process, which answers in the order that it is asked. */
export class Child implements Transport {
  readonly #process: ChildProcess;
  readonly #input: Socket;
  readonly #waiting: Waiter[] = [];
  #ended?: Error;

  constructor(binary: string, args: string[], readonly timeout: number) {
    // In a session of its own, the gate outlives a Ctrl-C that is caught. It ends when its input does.
    this.#process = spawn(binary, args, { stdio: ["pipe", "pipe", "inherit"], detached: true });
    this.#input = this.#process.stdin as Socket;
    const output = this.#process.stdout as Socket;
    this.#process.on("error", (cause) => this.#end(`${cause.message}; put it on PATH, or name it in binary`));
    this.#process.on("close", () => this.close());
    this.#input.on("error", () => {}); // the process's own event says why
    createInterface({ input: output }).on("line", (answer) => {
      const waiter = this.#waiting.shift();
      clearTimeout(waiter?.timer);
      waiter?.resolve(answer);
    });
    // Only the timer of an open question keeps the program alive.
    for (const handle of [this.#process, this.#input, output]) handle.unref();
  }

  exchange(event: string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(this.#ended);
      // An answer that came late would be taken for the next call's, so a time-out ends the process.
      const timer = setTimeout(() => this.#end(`it took more than ${this.timeout} ms; open a new Gate`), this.timeout);
      this.#waiting.push({ resolve, reject, timer });
      this.#input.write(event + "\n");
    });
  }

  close(): void {
    this.#end("its process has ended; open a new Gate");
  }

  #end(why: string): void {
    this.#ended ??= new Error(why);
    this.#process.kill("SIGKILL"); // every answer's receipt was written before it
    for (const waiter of this.#waiting.splice(0)) {
      clearTimeout(waiter.timer);
      waiter.reject(this.#ended);
    }
  }
}

/** The check route of `caveat serve`. It is reached without fetch, which would take longer than the gate does. */
export class Server implements Transport {
  readonly #url: URL;
  readonly #client: typeof http | typeof https;
  readonly #options: http.RequestOptions & { agent: http.Agent };

  constructor(url: string, token: string, timeout: number) {
    this.#url = new URL(url.replace(/\/$/, "") + "/api/v1/check");
    this.#client = this.#url.protocol === "https:" ? https : http;
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    this.#options = { method: "POST", headers, timeout, agent: new this.#client.Agent({ keepAlive: true, timeout }) };
  }

  async exchange(event: string): Promise<string> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = this.#client.request(this.#url, this.#options, resolve);
      request.on("timeout", () => request.destroy(new Error("the server took too long")));
      request.on("error", reject).end(event);
    });
    const answer = await text(response);
    if (response.statusCode !== 200) throw new Error(`the server answered ${response.statusCode}: ${answer.slice(0, 300)}`);
    return answer;
  }

  close(): void {
    this.#options.agent.destroy();
  }
}
