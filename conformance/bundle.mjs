// The rules under "Verifying" in docs/formats.md, with their numbers.
import { createHash, verify } from "node:crypto";
import { readBody } from "./body.mjs";
import { Invalid, need, parseObject } from "./json.mjs";
import { ed25519, maxName, SSHKey } from "./signatures.mjs";
import { sha256, Tree, unhex } from "./tree.mjs";
import { checkTypes, nanoseconds } from "./types.mjs";

/** @typedef {import("./body.mjs").Body} Body */
/** @typedef {{key?: string, checkpoints?: string[]}} Pins */
/** @typedef {{intact: true, checkpoint: string, admits: string[]} | {intact: false, line: number, cause: string}} Result */

const maxLine = 32 << 20;
const zeros = "0".repeat(64);

const [N, HASH, SIGNATURE] = ["(0|[1-9][0-9]*)", '"([0-9a-f]{64})"', '"([0-9a-f]{128})"'];
const spelling = {
  bundle: RegExp(`^{"schema":"caveat\\.bundle/1","key":${HASH}}\n$`),
  selection: RegExp(`^{"schema":"caveat\\.selection/1","key":${HASH},"selection":({.*)}\n$`, "s"),
  omitted: RegExp(`^{"omitted":${N},"root":${HASH}}\n$`),
  seal: RegExp(`^{"size":${N},"root":${HASH},"signature":${SIGNATURE}}\n$`),
  receipt: RegExp(`^{"id":"([0-9a-f]{16})","index":${N},"kind":"([a-z_]+)","digest":${HASH},"previous":${HASH},"signature":${SIGNATURE}(?:,"salt":"([0-9a-f]{32})","body":(.*))?}\n$`, "s"),
};

class Verifier {
  tree = new Tree();
  content = createHash("sha256");
  selection = false;
  sealed = false;
  /** The line that is being read. */
  at = 1;
  key = "";
  /** @type {import("node:crypto").KeyObject | undefined} */
  publicKey;
  /** @type {Set<string>} Every key that has been the present one. */
  keys = new Set();
  /** @type {Set<string>} */
  revoked = new Set();
  /** @type {Set<number>} */
  erasedCalls = new Set();
  /** @type {Map<string, number>} The line of each erased receipt that no redaction has named yet. */
  unexplained = new Map();
  /** @type {Set<number>} The requests that have had their lease. */
  spent = new Set();
  /** @type {Map<number, Body>} What a lease is bound to, for each request. */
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
    this.at++;
  }

  /** @param {string} line */
  header(line) {
    const [, key, selection] = spelling.bundle.exec(line) ?? spelling.selection.exec(line) ?? [];
    need(key, "the line is not the header of a bundle or selection of version 1");
    this.selection = selection !== undefined;
    if (this.selection) checkTypes(parseObject(Buffer.from(selection, "latin1")), "line.schema.json#/$defs/wanted");
    this.adopt(key);
  }

  /** Rule 5. @param {string} key */
  adopt(key) {
    need(/^[0-9a-f]{64}$/.test(key) && !this.keys.has(key), "the new key is malformed, or has signed before");
    this.keys.add((this.key = key));
    this.publicKey = ed25519(unhex(key));
  }

  /** @type {(message: string, signature: string) => boolean} */
  signed(message, signature) {
    return !!this.publicKey && verify(null, Buffer.from(message), this.publicKey, unhex(signature));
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
      if (kind === "call") this.erasedCalls.add(index);
      this.unexplained.set(named({ index, digest }), this.at);
      return;
    }
    const bytes = Buffer.from(source, "latin1");
    need(sha256(unhex(salt), bytes) === digest, "the digest is not that of the body");
    const body = readBody(bytes);
    if (kind === "revocation") this.revoke(body.key);
    if (kind === "countersignature") this.countersignature(body, index, previous);
    else this.approvers(body);
    this.panel(kind, body);
    if (kind === "rotation" || kind === "revocation") need(!this.revoked.has(this.key), "a revoked key signed this");
    if (kind === "rotation") this.adopt(body.key);
    if (kind === "redaction") need(this.unexplained.delete(named(body.erases)), "the redaction names no newly erased receipt");
    if (kind === "approval") this.leases.set(named(body.request), body);
    if (kind === "denial") this.leases.delete(named(body.request));
    if (kind === "call") this.call(body, index, digest);
    if (kind === "incident" && body.missing) this.admits.push(`receipt ${index}: receipts are missing, at least ${body.missing}`);
    if (kind === "closure" && body.incident === "approval_mismatch") this.admits.push(`receipt ${index}: what ran was not what was approved`);
    if (kind === "closure" && body.authority === "host") this.admits.push(`receipt ${index}: a gated act ran on its host's word`);
  }

  /** Rule 6. */
  revoke(key = "") {
    need(/^[0-9a-f]{64}$/.test(key) || new SSHKey(key).id === key, "the revoked key is not in its one spelling");
    this.revoked.add(key);
  }

  /** @type {(entry: Body, namespace: string, message: string) => SSHKey} */
  signer({ key = "", signature = "" }, namespace, message) {
    const signer = new SSHKey(key);
    need(!this.revoked.has(signer.id), "a revoked key signed this");
    signer.check(namespace, message, signature);
    return signer;
  }

  /** Rule 7. @type {(body: Body, index: number, previous: string) => void} */
  countersignature({ signatures, vouches = {}, workspace = "" }, index, previous) {
    need(signatures?.length === 1 && Buffer.byteLength(workspace) <= maxName, "a countersignature has one signature, and at most a path");
    const tree = new Tree(vouches.size, vouches.peaks);
    this.signer(signatures[0], "caveat-checkpoint", `caveat.checkpoint/1\ncheckpoint ${tree.size}:${tree.root}\nworkspace ${workspace}\n`);
    for (const { size = 0, root = zeros } of vouches.since ?? []) tree.graft(size, root);
    need(tree.size === index && tree.root === previous, "the log did not grow from the countersigned checkpoint");
  }

  /** Rule 8. @param {Body} body */
  approvers({ signatures = [], request, next_session = false }) {
    need(signatures.length <= 1000, "there are too many signatures");
    const message = `caveat.approval/1\nrequest ${request?.digest ?? zeros}\nnext_session ${next_session}\n`;
    /** @type {SSHKey[]} */
    const signers = signatures.map((/** @type {Body} */ entry) => this.signer(entry, "caveat-approval", message));
    need(signers.every((signer, i) => !signers.slice(0, i).some((other) => signer.sameOwner(other))), "someone signed twice");
  }

  /** Rule 8, under dual control. @type {(kind: string, body: Body) => void} */
  panel(kind, { signatures = [], request, authority }) {
    const panel = refers(request) && this.requests.get(request.index ?? 0)?.panel;
    if (!panel || !panel.quorum) return;
    need(signatures.every((/** @type {Body} */ { key }) => panel.approvers?.includes(key)), "a signer is not on the panel");
    need(kind !== "approval" || signatures.length >= panel.quorum, "the approval falls short of its quorum");
    need(authority !== "host", "a host cannot settle a request under dual control");
  }

  /** Rule 9. @type {(body: Body, index: number, digest: string) => void} */
  call(body, index, digest) {
    const [allowed, observed] = [body.decision === "allow" || body.decision === "warn", body.depth === "observed"];
    if (body.decision === "ask" && !body.fault && !refers(body.request) && !observed) {
      const { fingerprint, policy, actor, destination, session, workspace, panel } = body;
      this.requests.set(index, { digest, fingerprint, policy, actor, destination, session, workspace, panel });
    }
    if (!allowed && !observed) return;
    need(!allowed || !body.held?.length || body.authority, "a held act passed on no authority");
    if (body.authority === "lease") this.spend(body);
    else if (body.held?.length) this.admits.push(`receipt ${index}: a gated act passed without a lease`);
  }

  /** @param {Body} call */
  spend(call) {
    const [approval, index] = [this.leases.get(named(call.request)), call.request?.index ?? 0];
    need(refers(call.request) && approval && !this.spent.has(index), "no approval stands for this lease");
    this.leases.delete(named(call.request));
    this.spent.add(index);
    need(nanoseconds(call.time) <= nanoseconds(approval.expires) + 5_000_000_000n, "the lease had expired");
    if (this.erasedCalls.has(index)) return;
    const request = this.requests.get(index);
    need(request && request.digest === call.request.digest, "the lease names no request");
    for (const name of ["fingerprint", "policy", "actor", "destination", approval.next_session ? "workspace" : "session"]) {
      need((call[name] ?? "") === (request[name] ?? ""), `the lease was granted for another ${name}`);
    }
    need((call.panel?.quorum ?? 0) === (request.panel?.quorum ?? 0), "the lease was granted for another quorum");
  }

  /** Rule 10. @param {string[]} match */
  seal([, size, root, signature]) {
    const schema = this.selection ? "caveat.selection/1" : "caveat.bundle/1";
    const content = this.selection ? `"content":"${this.content.digest("hex")}",` : "";
    need(Number(size) === this.tree.size && root === this.tree.root, "the seal is that of another tree");
    need(!this.revoked.has(this.key), "a revoked key signed the seal");
    need(this.signed(`{${content}"root":"${root}","schema":"${schema}","size":${size}}`, signature), "the seal's signature does not verify");
    this.sealed = true;
  }

  /** What only the end can show. */
  end() {
    need(this.sealed, "the seal is missing");
    [this.at = 1] = this.unexplained.values();
    need(this.unexplained.size === 0, "the receipt is erased, and no redaction names it");
    need(!this.pinnedKey || this.keys.has(this.pinnedKey), "the pinned key never signed this log");
    need(this.unseen.size === 0, `the log does not show the checkpoint ${[...this.unseen][0]}`);
  }
}

/** @param {Body} [reference] */
const named = (reference) => `${reference?.index ?? 0}:${reference?.digest ?? zeros}`;

/** @param {Body} [reference] */
const refers = (reference) => named(reference) !== named();

/**
 * Verifies a bundle or a selection, holding one line at a time. Lines count from 1.
 * @param {AsyncIterable<Buffer> | Iterable<Buffer>} chunks
 * @param {Pins} pins
 * @returns {Promise<Result>}
 */
export async function verifyBundle(chunks, pins = {}) {
  const verifier = new Verifier(pins);
  let length = 0;
  /** @type {Buffer[]} */
  const pending = [];
  try {
    for await (let chunk of chunks) {
      for (let end; (end = chunk.indexOf("\n") + 1); chunk = chunk.subarray(end), length = 0) {
        verifier.line(Buffer.concat([...pending.splice(0), chunk.subarray(0, end)]));
      }
      pending.push(chunk);
      need((length += chunk.length) < maxLine, "the line is too long");
    }
    need(length === 0, "the line has no line feed");
    verifier.end();
  } catch (error) {
    if (error instanceof Invalid) return { intact: false, line: verifier.at, cause: error.message };
    throw error;
  }
  return { intact: true, checkpoint: `${verifier.tree.size}:${verifier.tree.root}`, admits: verifier.admits };
}
