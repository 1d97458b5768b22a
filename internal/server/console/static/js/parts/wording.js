// Says in a line what a receipt records.
/** @import {Body, Receipt} from "../types.js" */
import { capital, count, words } from "../format.js";

/** Each class of incident: what it means, and what to do. @type {Map<string, [string, string]>} */
export const incidentClasses = new Map([
  ["approval_mismatch", ["What ran is not what the gate let through", "Read the call, and look for another hook that rewrites calls."]],
  ["fingerprint_collision", ["Two different acts shared a fingerprint", "Their leases are void. Run caveat verify on that machine."]],
  ["log_rewritten", ["A machine's log contradicts the server's copy", "It is granted nothing more. Run caveat verify there, then revoke it and enrol it with a new token."]],
  ["policy_rollback", ["A machine lost its policy, or went back to an older one", "It has been sent the current one. Find out what changed its enrolment."]],
  ["receipts_lost", ["Receipts are missing from the end of the log", "The gate is in quarantine. Run caveat verify on that machine."]],
  ["receipt_gap", ["An act has no receipt", "Check that the machine's disk has room, with caveat doctor."]],
  ["adapter_degradation", ["A runtime's events changed shape", "Run caveat doctor on that machine, and update caveat."]],
  ["attestation_failure", ["A signer or an anchor failed", "The local receipts stand. Check the signer, and try again."]],
  ["parser_miss", ["Harm passed the gate", "Add a pack or a rule for it. caveat report prints a test case."]],
  ["parser_overreach", ["Harmless work was held", "Add a pack or a rule for it. caveat report prints a test case."]],
]);

/** @type {Map<string, string>} */
const authorities = new Map([
  ["lease", "passed on an approval"], ["denial", "refused by an earlier denial"], ["quarantine", "refused by quarantine"],
  ["host", "the host let it proceed"], ["plan", "allowed by the plan's policy"],
]);

/** The actions that were held, or else all of them. @param {Body} body */
export function gist({ summaries = [], held, command, reason }) {
  const phrases = (held?.map((place) => summaries[place]) ?? summaries).filter(Boolean);
  return phrases.length ? capital(phrases.join("; ")) : command || reason || "A call";
}

/** @param {Body} body */
export const settledBy = ({ authority }) => authority && (authorities.get(authority) ?? `settled by ${authority}`);

/** @param {Receipt} receipt */
export function describe({ kind, body, problem }) {
  if (!body) return problem ? "This receipt does not verify" : "Its body was erased";
  const by = body.approver ? ` by ${body.approver}` : "";
  switch (kind) {
    case "call":
      return gist(body);
    case "prompt":
      return "The user gave a prompt";
    case "closure":
      return `The call ended: ${words(body.outcome)}`;
    case "approval":
      return `Approved${by}`;
    case "endorsement":
      return `Approved${by}, short of the quorum`;
    case "denial":
      return `Denied${by}`;
    case "incident":
      return (incidentClasses.get(body.incident ?? "")?.[0] ?? capital(words(body.incident))) + (body.missing ? ` (${count(body.missing, "receipt")})` : "");
    default:
      return capital(kind) + by;
  }
}
