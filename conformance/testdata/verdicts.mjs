// Reads bundles in base64, one on each line, and prints the verdict on each.
import { createInterface } from "node:readline";
import { verifyBundle } from "../bundle.mjs";

for await (const line of createInterface({ input: process.stdin })) {
  const bundle = Buffer.from(line, "base64");
  const half = bundle.length >> 1;
  console.log(JSON.stringify(await verifyBundle([bundle.subarray(0, half), bundle.subarray(half)])));
}
