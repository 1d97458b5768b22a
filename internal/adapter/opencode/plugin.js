// Written by caveat init, which replaces this file. It puts each of OpenCode's tool calls to the gate.
import { spawn } from "node:child_process";

/** @type {[string, ...string[]]} */
const command = ["caveat", "hook", "opencode"];

/** Milliseconds. The hook's own deadline is far below it. */
const timeout = 30_000;

/**
 * Runs the hook, and gives the reason why the call may not proceed, or "". Any failure is a reason.
 * @param {object} payload
 * @returns {Promise<string>}
 */
function objection(payload) {
  return new Promise((resolve) => {
    const hook = spawn(command[0], command.slice(1), { timeout, killSignal: "SIGKILL" });
    let answer = "";
    let diagnostics = "";
    hook.stdout.setEncoding("utf8").on("data", (text) => {
      answer += text;
    });
    hook.stderr.setEncoding("utf8").on("data", (text) => {
      diagnostics += text;
    });
    hook.on("error", (error) => resolve(`caveat could not start (${error.message}). Ask the user to run caveat doctor.`));
    hook.on("close", (status) => {
      if (status !== 0) {
        resolve(diagnostics.trim() || "caveat ended without an answer. Ask the user to run caveat doctor.");
        return;
      }
      try {
        resolve(answer && (JSON.parse(answer).reason || answer));
      } catch {
        resolve(answer);
      }
    });
    // A hook that stops reading has failed, and its status says so.
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Caveat = async ({ client, directory }) => {
  /** @type {string[]} */
  let servers = [];
  /** @type {Map<string, string>} */
  const roots = new Map();
  /**
   * The arguments of each call that was let through and has not ended.
   * @type {Map<string, unknown>}
   */
  const running = new Map();

  /**
   * Finds the session from which a subagent's descends, so that they share approvals and suspicion.
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function rootOf(id) {
    let root = roots.get(id);
    if (root === undefined) {
      const session = await client.session.get({ path: { id } }).catch(() => undefined);
      root = session?.data?.parentID ? await rootOf(session.data.parentID) : id;
      if (session?.data) roots.set(id, root);
    }
    return root;
  }

  /**
   * @template {{sessionID: string}} Input
   * @param {string} type
   * @param {Input} input
   * @param {unknown} output
   */
  async function report(type, input, output) {
    return objection({ type, directory, servers, root: await rootOf(input.sessionID), input, output });
  }

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },
    "chat.message": async (input, output) => {
      await report("chat.message", input, { parts: output.parts.filter((part) => part.type === "text") });
    },
    "tool.execute.before": async (input, output) => {
      const reason = await report("tool.execute.before", input, output);
      if (reason) throw new Error(reason);
      running.set(input.sessionID + input.callID, output.args);
    },
    "tool.execute.after": async (input, output) => {
      running.delete(input.sessionID + input.callID);
      await report("tool.execute.after", input, output);
    },
    event: async ({ event }) => {
      const part = event.type === "message.part.updated" ? event.properties.part : undefined;
      if (part?.type !== "tool" || part.state.status !== "error") return;
      const { tool, sessionID, callID } = part;
      const args = running.get(sessionID + callID);
      if (running.delete(sessionID + callID)) {
        await report("tool.execute.error", { tool, sessionID, callID, args }, { error: part.state.error });
      }
    },
  };
};
