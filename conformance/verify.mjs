// Verifies a bundle or a selection of receipts. It exits 0 if that is intact, 1 if not, and 2 if it could not tell.
import { createReadStream } from "node:fs";
import { parseArgs } from "node:util";
import { verifyBundle } from "./bundle.mjs";

try {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { key: { type: "string" }, checkpoint: { type: "string", multiple: true } } });
  if (positionals.length !== 1) throw new Error("usage: node verify.mjs FILE [--key KEY] [--checkpoint SIZE:ROOT]");
  // An empty pin, as from an unset variable, must not pass for a check.
  if (!/^[0-9a-f]{64}$/.test(values.key ?? "0".repeat(64))) throw new Error("a key is 64 hex digits in lower case");
  const [file] = positionals;
  const result = await verifyBundle(file === "-" ? process.stdin : createReadStream(file), { key: values.key, checkpoints: values.checkpoint });
  if (result.intact) {
    console.log([`Intact at ${result.checkpoint}`, ...result.admits].join("\n"));
  } else {
    console.error(`Not intact: line ${result.line}: ${result.cause}`);
    process.exitCode = 1;
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
