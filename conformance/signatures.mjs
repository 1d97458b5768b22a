// Signatures by machine keys, and by SSH keys in OpenSSH's SSHSIG format.
import { createHash, createPublicKey, verify } from "node:crypto";
import { Invalid, need } from "./json.mjs";
import { sha256, unhex } from "./tree.mjs";

export const maxName = 4096;

/** @param {import("node:crypto").JsonWebKey} key */
function publicKey(key) {
  try {
    return createPublicKey({ key, format: "jwk" });
  } catch {
    throw new Invalid("not a public key");
  }
}

/** @param {Buffer} bytes */
export const ed25519 = (bytes) => publicKey({ kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") });

/** Reads the types of RFC 4251, section 5. */
class Wire {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.rest = bytes;
  }

  /** @param {number} length */
  take(length) {
    need(length <= this.rest.length, "an SSH key or signature is cut short");
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }

  string() {
    return this.take(this.take(4).readUInt32BE());
  }

  /** A positive mpint, in hex. */
  number() {
    const bytes = this.string();
    need(bytes[0] < 0x80 && (bytes[0] > 0 || bytes[1] >= 0x80), "a number in an SSH key or signature is not positive, or is padded");
    return bytes.toString("hex").replace(/^00/, "");
  }

  end() {
    need(this.rest.length === 0, "an SSH key or signature runs on");
  }
}

/** @param {string | Buffer} value */
function wireString(value) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(value));
  return Buffer.concat([length, Buffer.from(value)]);
}

/** @param {string} text */
function unbase64(text) {
  need(/^[A-Za-z0-9+/]*={0,2}$/.test(text) && text.length % 4 === 0, "not base64");
  return Buffer.from(text, "base64");
}

/** A line of authorized_keys. */
export class SSHKey {
  /** @param {string} line */
  constructor(line) {
    const [type = "", base64 = "", ...comment] = line.match(/\P{White_Space}+/gu) ?? [];
    this.type = type;
    this.blob = unbase64(base64);
    this.id = `${type} ${this.blob.toString("base64")}`;
    need(this.id.length <= maxName, "an SSH key is too long");
    const name = comment.join(" ") || `SHA256:${unhex(sha256(this.blob)).toString("base64").replace("=", "")}`;
    this.person = name.split("@")[0].replace(/ $/, "");
    const wire = new Wire(this.blob);
    need(wire.string().toString() === type, "an SSH key is not of its stated type");
    this.key = readKey(type, wire);
    this.application = type.startsWith("sk-") ? wire.string() : undefined;
    wire.end();
  }

  /** A back reference compares by Unicode's simple case folding. @param {SSHKey} other */
  sameOwner(other) {
    return this.id === other.id || /^(.*)\n\1$/iu.test(`${this.person}\n${other.person}`);
  }

  /** @type {(namespace: string, message: string, signature: string) => void} */
  check(namespace, message, signature) {
    const outer = new Wire(unbase64(signature));
    need(outer.take(10).toString("latin1") === "SSHSIG\0\0\0\x01" && outer.string().equals(this.blob), "not an SSH signature by this key");
    const scope = Buffer.concat([namespace, "", "sha512"].map(wireString));
    need(outer.take(scope.length).equals(scope), "an SSH signature has another namespace or hash");
    const inner = new Wire(outer.string());
    outer.end();
    need(inner.string().toString() === (this.type === "ssh-rsa" ? "rsa-sha2-512" : this.type), "an SSH signature has another algorithm");
    let proof = inner.string();
    let signed = Buffer.concat([Buffer.from("SSHSIG"), scope, wireString(createHash("sha512").update(message).digest())]);
    if (this.application) signed = Buffer.concat([unhex(sha256(this.application)), inner.take(5), unhex(sha256(signed))]);
    inner.end();
    let hash = this.type === "ssh-rsa" ? "sha512" : null;
    if (this.type.includes("ecdsa")) {
      const pair = new Wire(proof);
      proof = unhex(pair.number().padStart(64, "0") + pair.number().padStart(64, "0"));
      pair.end();
      hash = "sha256";
    }
    need(verify(hash, signed, { key: this.key, dsaEncoding: "ieee-p1363" }, proof), "an SSH signature does not verify");
  }
}

/** @type {(type: string, wire: Wire) => import("node:crypto").KeyObject} */
function readKey(type, wire) {
  switch (type) {
    case "ssh-ed25519":
    case "sk-ssh-ed25519@openssh.com":
      return ed25519(wire.string());
    case "ecdsa-sha2-nistp256":
    case "sk-ecdsa-sha2-nistp256@openssh.com": {
      const [curve, point] = [wire.string(), wire.string()];
      need(curve.toString() === "nistp256" && point.length === 65 && point[0] === 4, "not a point of P-256");
      return publicKey({ kty: "EC", crv: "P-256", x: point.toString("base64url", 1, 33), y: point.toString("base64url", 33) });
    }
    case "ssh-rsa": {
      const [e, n] = [wire.number(), wire.number()].map((digits) => unhex(digits).toString("base64url"));
      const key = publicKey({ kty: "RSA", e, n });
      const { modulusLength: bits = 0, publicExponent = 0n } = key.asymmetricKeyDetails ?? {};
      need(bits >= 2048 && bits <= 16384 && publicExponent < 2 ** 31, "an RSA key has too few or too many bits");
      need(publicExponent > 1, "an RSA key has an exponent with which anyone can sign");
      return key;
    }
  }
  throw new Invalid("an SSH key is of an unknown type");
}
