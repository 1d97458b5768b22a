// The rules under "Verifying" in docs/formats.md, with their numbers.
import { createHash, verify } from "node:crypto";
import { object, readBody, text } from "./body.mjs";
import { Invalid, need, parseObject } from "./json.mjs";
import { ed25519, SSHKey } from "./signatures.mjs";
import { sha256, Tree, unhex } from "./tree.mjs";

/** @typedef {import("./body.mjs").Body} Body */
/** @typedef {{key?: string, checkpoints?: string[]}} Pins */
/** @typedef {{intact: true, checkpoint: string, admits: string[]} | {intact: false, line: number, cause: string}} Result */

export const maxLine = 32 << 20;

const [N, HASH, SIGNATURE] = ["(0|[1-9][0-9]*)", '"([0-9a-f]{64})"', '"([0-9a-f]{128})"'];
const spelling = {
  bundle: RegExp(`^{"schema":"caveat\\.bundle/1","key":${HASH}}\n$`),
  selection: RegExp(`^{"schema":"caveat\\.selection/1","key":${HASH},"selection":(.*)}\n$`, "s"),
  omitted: RegExp(`^{"omitted":${N},"root":${HASH}}\n$`),
  seal: RegExp(`^{"size":${N},"root":${HASH},"signature":${SIGNATURE}}\n$`),
  receipt: RegExp(`^{"id":"([0-9a-f]{16})","index":${N},"kind":"([a-z_]+)","digest":${HASH},"previous":${HASH},"signature":${SIGNATURE}(?:,"salt":"([0-9a-f]{32})","body":(.*))?}\n$`, "s"),
};
const isSelection = object({ session: text, workspace: text, since: text, until: text, action: text });

class Verifier {
  tree = new Tree();
  content = createHash("sha256");
  selection = false;
  sealed = false;
  key = "";
  /** @type {Set<string>} Every key that has been the present one. */
  keys = new Set();
  /** @type {Set<string>} */
  revoked = new Set();
  /** @type {Set<number>} */
  erased = new Set();
  /** @type {Set<number>} Erased receipts that no redaction has named yet. */
  unexplained = new Set();
  /** @type {Map<number, {digest: string, body: Body}>} */
  requests = new Map();
  /** @type {Map<string, Body>} The latest unspent approval of each request. */
  leases = new Map();
  /** @type {string[]} */
  admits = [];

  /** @param {Pins} pins */
  constructor({ key, checkpoints = [] }) {
    this.pinnedKey = key;
    this.unseen = new Set(checkpoints);
  }

  /** @param {Buffer} bytes A line with its line feed. */
  line(bytes) {
    need(!this.sealed, "something follows the seal");
    need(bytes.length <= maxLine, "the line is too long");
    const line = bytes.toString("latin1");
    let match;
    if (!this.key) this.header(line);
    else if ((match = spelling.receipt.exec(line))) this.receipt(match);
    else if (this.selection && (match = spelling.omitted.exec(line))) this.tree.graft(Number(match[1]), match[2]);
    else if ((match = spelling.seal.exec(line))) this.seal(match);
    else throw new Invalid("the line is not spelt as a receipt or a seal");
    if (this.selection && !this.sealed) this.content.update(bytes);
    if (this.unseen.size) this.unseen.delete(`${this.tree.size}:${this.tree.root}`);
  }

  /** @param {string} line */
  header(line) {
    const [, key, selection] = spelling.bundle.exec(line) ?? spelling.selection.exec(line) ?? [];
    need(key, "the line is not the header of a bundle or selection of version 1");
    this.selection = selection !== undefined;
    need(!this.selection || isSelection(parseObject(Buffer.from(selection, "latin1"))), "a member of the selection is not a string");
    this.adopt(key);
  }

  /** Rule 5. @param {string} key */
  adopt(key) {
    need(/^[0-9a-f]{64}$/.test(key) && !this.keys.has(key), "the new key is malformed, or has signed before");
    this.keys.add((this.key = key));
  }

  /** @type {(message: string, signature: string) => boolean} */
  signed(message, signature) {
    return verify(null, Buffer.from(message), ed25519(unhex(this.key)), unhex(signature));
  }

  /** Rules 2 to 6. @param {string[]} match */
  receipt([, id, position, kind, digest, previous, signature, salt, source]) {
    const index = Number(position);
    const leaf = `{"digest":"${digest}","index":${position},"kind":"${kind}","previous":"${previous}","schema":"caveat.receipt/1"}`;
    need(digest.startsWith(id), "the id is not that of the digest");
    need(index === this.tree.size && previous === this.tree.root, "the receipt does not follow from those before it");
    need(this.signed(leaf, signature), "the signature does not verify");
    this.tree.add(leaf);
    if (!salt) {
      need(["call", "prompt", "closure", "signals"].includes(kind), "a receipt of this kind is never erased");
      this.erased.add(index);
      this.unexplained.add(index);
      return;
    }
    const bytes = Buffer.from(source, "latin1");
    need(sha256(unhex(salt), bytes) === digest, "the digest is not that of the body");
    const body = readBody(bytes);
    if (kind === "countersignature") this.countersignature(body, index, previous);
    else this.approvers(kind, body);
    if (kind === "rotation" || kind === "revocation") need(!this.revoked.has(this.key), "a revoked key signed this");
    if (kind === "rotation") this.adopt(body.key);
    if (kind === "revocation") this.revoked.add(body.key);
    if (kind === "redaction") need(this.unexplained.delete(Number(body.erases?.index)), "the redaction names no newly erased receipt");
    if (kind === "approval") this.leases.set(named(body.request), body);
    if (kind === "denial") this.leases.delete(named(body.request));
    if (kind === "call") this.call(body, index, digest);
    if (kind === "incident" && body.missing) this.admits.push(`receipt ${index}: at least ${body.missing} receipts are missing`);
    if (kind === "closure" && body.incident === "approval_mismatch") this.admits.push(`receipt ${index}: what ran was not what was approved`);
    if (kind === "closure" && body.authority === "host") this.admits.push(`receipt ${index}: a gated act ran on its host's word`);
  }

  /** @type {(entry: Body, namespace: string, message: string) => SSHKey} */
  signer({ key = "", signature = "" }, namespace, message) {
    const signer = new SSHKey(key);
    need(!this.revoked.has(signer.id), "a revoked key signed this");
    signer.check(namespace, message, signature);
    return signer;
  }

  /** Rule 7. @type {(body: Body, index: number, previous: string) => void} */
  countersignature({ signatures, vouches, workspace = "" }, index, previous) {
    need(signatures?.length === 1 && vouches, "a countersignature needs one signature and a checkpoint");
    const tree = new Tree(Number(vouches.size ?? 0), vouches.peaks);
    this.signer(signatures[0], "caveat-checkpoint", `caveat.checkpoint/1\ncheckpoint ${tree.size}:${tree.root}\nworkspace ${workspace}\n`);
    for (const { size, root } of vouches.since ?? []) tree.graft(Number(size), root);
    need(tree.size === index && tree.root === previous, "the log did not grow from the countersigned checkpoint");
  }

  /** Rule 8. @type {(kind: string, body: Body) => void} */
  approvers(kind, { signatures = [], request, next_session = false, authority }) {
    const message = `caveat.approval/1\nrequest ${request?.digest}\nnext_session ${next_session}\n`;
    /** @type {SSHKey[]} */
    const signers = signatures.map((/** @type {Body} */ entry) => this.signer(entry, "caveat-approval", message));
    const people = signers.map(({ name }) => name.split("@")[0].toLowerCase());
    need(new Set(signers.map(({ id }) => id)).size === signers.length && new Set(people).size === signers.length, "someone signed twice");
    const panel = this.requests.get(Number(request?.index))?.body.panel;
    if (!panel) return;
    need(signatures.every((/** @type {Body} */ { key }) => panel.approvers?.includes(key)), "a signer is not on the panel");
    need(kind !== "approval" || signers.length >= (panel.quorum ?? 0), "the approval falls short of its quorum");
    need(authority !== "host", "a host cannot settle a request under dual control");
  }

  /** Rule 9. @type {(body: Body, index: number, digest: string) => void} */
  call(body, index, digest) {
    const [allowed, observed] = [body.decision === "allow" || body.decision === "warn", body.depth === "observed"];
    if (body.decision === "ask" && !body.fault && !body.request && !observed) this.requests.set(index, { digest, body });
    if (!allowed && !observed) return;
    need(!allowed || !body.held?.length || body.authority, "a held act passed on no authority");
    if (body.authority === "lease") this.spend(body);
    else if (body.held?.length) this.admits.push(`receipt ${index}: a gated act passed without a lease`);
  }

  /** @param {Body} call */
  spend(call) {
    const approval = call.request && this.leases.get(named(call.request));
    need(approval, "no approval stands for this lease");
    this.leases.delete(named(call.request));
    need(Date.parse(call.time) <= Date.parse(approval.expires) + 5000, "the lease had expired");
    if (this.erased.has(Number(call.request.index))) return;
    const request = this.requests.get(Number(call.request.index));
    need(request && request.digest === call.request.digest, "the lease names no request");
    for (const name of ["fingerprint", "policy", "actor", "destination", approval.next_session ? "workspace" : "session"]) {
      need((call[name] ?? "") === (request.body[name] ?? ""), `the lease was granted for another ${name}`);
    }
    need((call.panel?.quorum ?? 0n) === (request.body.panel?.quorum ?? 0n), "the lease was granted for another quorum");
  }

  /** Rule 10, and what only the end can show. @param {string[]} match */
  seal([, size, root, signature]) {
    const schema = this.selection ? "caveat.selection/1" : "caveat.bundle/1";
    const content = this.selection ? `"content":"${this.content.digest("hex")}",` : "";
    need(Number(size) === this.tree.size && root === this.tree.root, "the seal is that of another tree");
    need(!this.revoked.has(this.key), "a revoked key signed the seal");
    need(this.signed(`{${content}"root":"${root}","schema":"${schema}","size":${size}}`, signature), "the seal's signature does not verify");
    need(this.unexplained.size === 0, `receipt ${[...this.unexplained][0]} is erased, and no redaction names it`);
    need(!this.pinnedKey || this.keys.has(this.pinnedKey), "the pinned key never signed this log");
    need(this.unseen.size === 0, `the log does not show the checkpoint ${[...this.unseen][0]}`);
    this.sealed = true;
  }
}

/** @param {Body} [reference] */
const named = (reference) => `${reference?.index}:${reference?.digest}`;

/**
 * Verifies a bundle or a selection, holding one line at a time. Lines count from 1.
 * @param {AsyncIterable<Buffer> | Iterable<Buffer>} chunks
 * @param {Pins} pins
 * @returns {Promise<Result>}
 */
export async function verifyBundle(chunks, pins = {}) {
  const verifier = new Verifier(pins);
  let [line, length] = [1, 0];
  /** @type {Buffer[]} */
  const pending = [];
  try {
    for await (let chunk of chunks) {
      for (let end; (end = chunk.indexOf("\n") + 1); chunk = chunk.subarray(end), line++, length = 0) {
        verifier.line(Buffer.concat([...pending.splice(0), chunk.subarray(0, end)]));
      }
      pending.push(chunk);
      need((length += chunk.length) < maxLine, "the line is too long");
    }
    need(length === 0, "the line has no line feed");
    need(verifier.sealed, "the seal is missing");
  } catch (error) {
    if (error instanceof Invalid) return { intact: false, line, cause: error.message };
    throw error;
  }
  return { intact: true, checkpoint: `${verifier.tree.size}:${verifier.tree.root}`, admits: verifier.admits };
}
