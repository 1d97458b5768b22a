// A support agent on the OpenAI Agents SDK. It looks charges up freely, and refunds one only once a person approves.
import process from "node:process";

import { Agent, run, tool } from "@openai/agents";
import { Gate, Refused } from "caveat-gate";
import { z } from "zod";

// A named session lets the next run spend an approval.
const gate = new Gate({ session: "support", actor: "support-agent" });

// A held call throws. The SDK hides errors from the model by default, but this one has the approval's id.
const errorFunction = (_: unknown, error: unknown): string => (error instanceof Refused ? error.message : "The tool failed.");

const findCharge = tool({
  name: "find_charge",
  description: "Find the charge for an order.",
  parameters: z.object({ order: z.string() }),
  errorFunction,
  execute: gate.guard("find_charge", ({ order }: { order: string }) => ({ order, charge: "ch_1", amount: 500 })),
});

const refund = tool({
  name: "refund",
  description: "Refund a charge. The amount is in cents.",
  parameters: z.object({ charge: z.string(), amount: z.number().int() }),
  errorFunction,
  execute: gate.guard("stripe.refunds.create", async ({ charge, amount }: { charge: string; amount: number }) => {
    process.stdout.write(`Here your code would refund ${amount} cents of ${charge}.\n`);
    return "refunded";
  }),
});

const request = process.argv[2] ?? "Refund order 1001.";
await gate.prompt(request);
const agent = new Agent({ name: "Support", instructions: "Help with orders and refunds.", tools: [findCharge, refund] });
process.stdout.write(`${(await run(agent, request)).finalOutput}\n`);
