// These run against the real program, which CAVEAT names.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { URL } from "node:url";

import { Gate, GateError, Held, Refused } from "caveat-gate";

const binary = process.env.CAVEAT;
const harmless = { runtime: "shell", command: "ls" };

function open(t, script, timeout) {
  const home = mkdtempSync(join(tmpdir(), "caveat"));
  process.env = { HOME: home };
  if (script) writeFileSync(join(home, "stand-in"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const gate = new Gate({ binary: script ? join(home, "stand-in") : binary, timeout });
  t.after(() => {
    gate.close();
    rmSync(home, { recursive: true });
  });
  return gate;
}

/** Starts `caveat serve` in the home that open has made. */
async function serve(t, address = "127.0.0.1:0") {
  const token = "a-token-for-these-tests";
  const server = spawn(binary, ["serve", "--listen", address], { env: { ...process.env, CAVEAT_CHECK_TOKEN: token }, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  const stop = () => (server.kill("SIGKILL"), ended);
  t.after(stop);
  for await (const line of createInterface({ input: server.stdout })) {
    const [url] = line.match(/http:\/\/[\d.:]+/) ?? [];
    if (url) return { url, token, stop };
  }
  assert.fail("the server did not start");
}

function outcomes() {
  const lines = execFileSync(binary, ["log", "--json"], { env: process.env }).toString().trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter((r) => r.kind === "closure").map((r) => r.body.outcome);
}

async function held(call) {
  const error = await call.then(assert.fail, (error) => error);
  assert.ok(error instanceof Held, error);
  assert.ok(error.message.includes(`caveat approve ${error.approval}`));
  return error.approval;
}

test("sync and async tools run and are closed", async (t) => {
  const gate = open(t);
  const circle = {};
  circle.self = circle;
  assert.equal(await gate.guard("get_weather", (city) => `sunny in ${city}`)("Oslo"), "sunny in Oslo");
  assert.equal(await gate.guard("get_circle", async () => circle)(), circle);
  await assert.rejects(gate.guard("get_nothing", () => JSON.parse("{"))(), SyntaxError);
  assert.deepEqual(outcomes(), ["succeeded", "succeeded", "failed"]);
});

test("different arguments never share an approval", async (t) => {
  const refund = open(t).guard("stripe.refunds.create", () => assert.fail("it ran"));
  const amounts = [2n ** 53n, 2n ** 53n + 1n, NaN, Infinity, null, new Map([["a", 1]]), new Map([["a", 2]]), new Set([1]), new Date(0), new Date(1)];
  const approvals = await Promise.all(amounts.map((amount) => held(refund({ charge: "ch_1", amount }))));
  assert.equal(new Set(approvals).size, amounts.length);
  for (const amount of [() => 1, /a/, new (class Hidden { hidden() {} })()]) await assert.rejects(refund({ amount }), TypeError);
});

test("a tool gets only what was judged", async (t) => {
  const gate = open(t);
  assert.throws(() => gate.guard("pay", (to, amount) => [to, amount]), TypeError);
  assert.deepEqual(await gate.guard("get_all", (...all) => all)({ a: 1 }, "unjudged"), [{ a: 1 }]);
});

test("calls at once get their own answers", async (t) => {
  const gate = open(t);
  const commands = Array(50).fill(["ls", "terraform destroy"]).flat();
  const answers = await Promise.all(commands.map((command) => gate.check({ runtime: "shell", command })));
  assert.deepEqual(answers.map((answer) => answer.decision), Array(50).fill(["allow", "ask"]).flat());
  await assert.rejects(gate.run({ runtime: "shell", command: "caveat approve 1" }, assert.fail), (e) => e instanceof Refused && !(e instanceof Held));
});

test("arguments that change meanwhile do not run", async (t) => {
  const input = { city: "Oslo" };
  const call = open(t).guard("get_weather", () => assert.fail("it ran"))(input);
  input.city = "Rome";
  await assert.rejects(call, /changed/);
  assert.deepEqual(outcomes(), ["never_ran"]);
});

test("a server judges, and nothing runs without it", async (t) => {
  open(t);
  const { url, token, stop } = await serve(t);
  const gate = new Gate({ url, token });
  t.after(() => gate.close());
  const weather = gate.guard("get_weather", (city) => `sunny in ${city}`);
  assert.deepEqual(await Promise.all(["Oslo", "Tromsø"].map(weather)), ["sunny in Oslo", "sunny in Tromsø"]);
  assert.deepEqual(outcomes(), ["succeeded", "succeeded"]);
  await held(gate.guard("stripe.refunds.create", () => assert.fail("it ran"))({ charge: "ch_1" }));
  await assert.rejects(new Gate({ url, token: "wrong" }).run(harmless, assert.fail), /401/);
  await stop();
  await assert.rejects(gate.run(harmless, assert.fail), GateError);
  const again = await serve(t, new URL(url).host);
  assert.equal(await gate.run(harmless, () => "ran"), "ran");
  await again.stop();
});

test("a gate that has died throws", async (t) => {
  const gate = open(t, `echo $$ > "$HOME/pid"; exec "${binary}" "$@"`);
  assert.equal(await gate.run(harmless, () => "ran"), "ran");
  process.kill(Number(readFileSync(join(process.env.HOME, "pid"))), "SIGKILL");
  for (let i = 0; i < 2; i++) await assert.rejects(gate.run(harmless, assert.fail), GateError);
});

for (const script of [`read _; /bin/sleep 0.4; echo '{"decision":"allow"}'; read _`, "while read _; do echo null; done", "echo nonsense"]) {
  test(`nothing runs behind: ${script}`, async (t) => {
    const gate = open(t, script, 300);
    for (let i = 0; i < 2; i++) await assert.rejects(gate.run(harmless, assert.fail), GateError);
  });
}

test("a missing program is named", async () => {
  await assert.rejects(new Gate({ binary: "/missing/caveat" }).run(harmless, assert.fail), /put it on PATH/);
});
