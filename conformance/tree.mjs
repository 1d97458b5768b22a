// The Merkle tree of RFC 6962, kept as its peaks.
import { createHash } from "node:crypto";
import { need } from "./json.mjs";

/** @param {(string | Uint8Array)[]} parts */
export const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");

/** @param {string} digits */
export const unhex = (digits) => Buffer.from(digits, "hex");

/** @type {(left: string, right: string) => string} */
const node = (left, right) => sha256("\x01", unhex(left), unhex(right));

export class Tree {
  /** @param {string[]} peaks */
  constructor(size = 0, peaks = []) {
    need(size <= 2 ** 48 && peaks.length === size.toString(2).replaceAll("0", "").length, "the peaks do not fit the size");
    this.size = size;
    this.peaks = [...peaks];
  }

  get root() {
    return this.peaks.length ? this.peaks.reduceRight((right, left) => node(left, right)) : sha256();
  }

  /** @type {(size: number, root: string) => void} */
  graft(size, root) {
    need(/^10*$/.test(size.toString(2)) && this.size % size === 0 && this.size + size <= 2 ** 48, "the subtree does not fit here");
    this.peaks.push(root);
    for (let count = this.size / size; count % 2 === 1; count = (count - 1) / 2) {
      const [left, right] = this.peaks.splice(-2);
      this.peaks.push(node(left, right));
    }
    this.size += size;
  }

  /** @param {string | Uint8Array} leaf */
  add(leaf) {
    this.graft(1, sha256("\x00", leaf));
  }
}
