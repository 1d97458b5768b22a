// The logs that the server holds, and whether each can be trusted.
/** @import {View} from "../router.js" */
/** @import {Column} from "../parts/list.js" */
/** @import {Machine} from "../types.js" */
import { to, toReceipts } from "../address.js";
import { h } from "../dom.js";
import { ago, at, number, sentence } from "../format.js";
import { badge } from "../parts/badges.js";
import { code, empty, facts, folded, heading, linkButton } from "../parts/layout.js";
import { pagedTable, rowLink } from "../parts/list.js";

/** @param {Machine} machine */
const about = ({ name, fault, key, checkpoint, countersigned, attested }) => [
  rowLink(toReceipts({ machine: name }), name),
  name === "@server" && h("p", { class: "muted" }, "The server's own log, of answers, policies, attestations and incidents."),
  fault && h("p", { class: "quiet block" }, sentence(fault), " Run ", code("caveat verify"), " there."),
  folded("Key and checkpoint", () => facts([
    ["Key", code(key)], ["Checkpoint", code(checkpoint)], ["Countersignature", countersigned && code(countersigned)],
    ["Receipts witnessed outside", attested ? number(attested) : undefined],
  ])),
];

/** @param {Machine} machine */
function state({ fault, behind, countersigned }) {
  if (fault) return badge("failed", "not trusted");
  return behind ? badge("partial", "being read") : badge("verified", countersigned ? "countersigned" : "consistent");
}

/** A policy's version is the second in which it was published. @param {number | undefined} version @param {number} latest */
function policy(version, latest) {
  if (!version) return undefined;
  return version >= latest ? badge("active", "current policy") : [badge("partial", "older policy"), h("p", { class: "muted" }, at(new Date(version * 1000).toISOString()))];
}

/** @param {View} view */
export async function machines(view) {
  const team = view.me.mode === "team";
  /** @type {Column<Machine>[]} */
  const columns = [["Machine", about, "wide"], ["Log", state], ["Receipts", (m) => number(m.receipts), "number"]];
  if (team) {
    /** @type {{version: number}} */
    const { version } = await view.get("/policy");
    columns.push(["Policy", (m) => policy(m.policy_version, version)], ["Last seen", (m) => ago(m.seen)]);
  }
  const nothing = empty("No machine has enrolled", "An administrator makes a machine credential, and its owner runs ", code(`caveat enrol ${location.origin}`), ".");
  return [
    heading("Machines", team ? "Each machine's log is checked as it arrives, so one that is rewritten shows here." : "This server holds one log: your own.",
      team && view.me.permissions.includes("administer") && linkButton(to("credentials"), "Enrol a machine")),
    await pagedTable(view, "/machines", {}, columns, nothing),
  ];
}
