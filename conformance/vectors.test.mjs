// Holds this verifier to the vectors: node --test conformance/vectors.test.mjs
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { effectKey, fingerprint } from "./body.mjs";
import { verifyBundle } from "./bundle.mjs";
import { canonical } from "./json.mjs";
import { Tree } from "./tree.mjs";

/** @param {string} name */
const read = (name) => readFileSync(new URL(`vectors/${name}`, import.meta.url));
/** @type {(name: string) => any[]} */
const vectors = (name) => JSON.parse(read(name).toString());

test("acts", () => {
  for (const each of vectors("acts.json")) {
    assert.deepEqual([canonical(each.act), fingerprint(each.act), effectKey(each.act)], [each.canonical, each.fingerprint, each.effect_key], each.says);
    if (!each.bytes) continue;
    const parts = String(each.text).split(/\uFDEF(..)/).map((part, i) => Buffer.from(part, i % 2 ? "hex" : "utf8"));
    assert.equal(Buffer.concat(parts).toString("hex"), each.bytes, each.says);
  }
});

test("trees", () => {
  const [all, tree] = [vectors("trees.json"), new Tree()];
  for (const { leaf, size, root, peaks, since } of all) {
    if (leaf) tree.add(leaf);
    assert.deepEqual([tree.size, tree.root, tree.peaks], [size, root, peaks]);
    const grown = new Tree(size, peaks);
    for (const subtree of since) grown.graft(subtree.size, subtree.root);
    assert.equal(grown.root, all.at(-1).root);
  }
});

test("bundles", async () => {
  for (const { file, verdict, pins = [] } of vectors("bundles.json")) {
    const result = await verifyBundle([read(file)]);
    assert.deepEqual(result, { ...result, ...verdict }, file);
    for (const { key, checkpoint, holds } of pins) {
      const pinned = await verifyBundle([read(file)], { key, checkpoints: checkpoint && [checkpoint] });
      assert.equal(pinned.intact, holds, `${file} with ${key ?? checkpoint}`);
    }
  }
});

test("the command", () => {
  /** @param {string[]} args */
  const run = (...args) => spawnSync(process.execPath, ["verify.mjs", ...args], { cwd: new URL(".", import.meta.url), encoding: "utf8" });
  const file = "vectors/bundles/trouble.jsonl";
  assert.match(run(file).stdout, /^Intact at 5:[^]*at least 3/);
  assert.match(run("vectors/bundles/9-twice.jsonl").stderr, /line 5/);
  assert.deepEqual([run(file), run(file, "--key", "0".repeat(64)), run(file, "--key", ""), run("absent")].map(({ status }) => status), [0, 1, 2, 2]);
});
