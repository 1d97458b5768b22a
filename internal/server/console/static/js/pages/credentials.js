// Makes and revokes the tokens of machines and programs.
/** @import {View} from "../router.js" */
/** @import {Column} from "../parts/list.js" */
/** @import {Credential} from "../types.js" */
import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { at } from "../format.js";
import { badge } from "../parts/badges.js";
import { field, valuesOf } from "../parts/filters.js";
import { card, code, copyButton, empty, failure, heading, notice } from "../parts/layout.js";
import { pagedTable } from "../parts/list.js";

/** @type {Record<string, string>} */
const uses = { machine: "enrols one machine", check: "can only have events judged", read: "can only read" };

/** @param {string} name @param {string} kind @param {string} token */
const issued = (name, kind, token) => notice("good", h("div", { class: "stack" },
  h("strong", {}, `Copy the token of ${name} now. It is not shown again.`),
  h("pre", { id: "token", class: "command" }, token),
  h("p", { class: "buttons" }, copyButton("Copy the token", token), h("span", {}, kind === "machine"
    ? ["On the machine, run ", code(`caveat enrol ${location.origin}`), " and paste it."]
    : ["Send it as ", code("Authorization: Bearer TOKEN"), "."]))));

/** @param {View} view */
export async function credentials(view) {
  const kinds = Object.keys(uses).filter((kind) => kind !== "machine" || view.me.mode === "team");
  const outcome = h("div", { role: "status" });
  const list = h("div");

  /** @param {() => Promise<import("../dom.js").Child>} work returns what to tell */
  async function change(work) {
    fill(outcome, await work().catch(failure));
    await load().catch((error) => fill(list, failure(error)));
  }

  /** @param {string} name */
  const revoke = (name) => confirm(`Revoke ${name}? Its token stops working at once, and the name cannot be used again.`) &&
    change(() => send("DELETE", `/credentials/${encodeURIComponent(name)}`).then(() => notice("info", `${name} is revoked.`)));

  /** @type {Column<Credential>[]} */
  const columns = [
    ["Name", (c) => [h("strong", {}, c.name), h("p", { class: "muted" }, `${c.kind}: ${uses[c.kind]}`)], "wide"],
    ["Made", (c) => at(c.created)],
    ["State", (c) => badge(c.revoked ? "revoked" : "active")],
    ["Change", (c) => !c.revoked && h("button", { class: "danger", "aria-label": `Revoke ${c.name}`, onclick: () => revoke(c.name) }, "Revoke")],
  ];
  const load = async () => fill(list, await pagedTable(view, "/credentials", {}, columns, empty("No credentials yet", "Make one above for each machine or program.")));
  await load();

  const form = h("form", { class: "filters" },
    field({ name: "name", label: "Name", hint: "build-07", required: true }),
    field({ name: "kind", label: "Kind", choices: kinds, required: true }),
    h("button", { id: "issue", class: "primary" }, "Make a credential"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { name, kind } = valuesOf(form);
    change(async () => {
      /** @type {{token: string}} */
      const { token } = await send("POST", "/credentials", { name: name.trim(), kind });
      form.reset();
      return issued(name, kind, token);
    });
  });

  return [
    heading("Credentials", `Tokens for machines and programs. None of them can approve.${view.me.mode === "local" ? " They last until the server stops." : ""}`),
    h("div", { class: "stack" }, card("New credential", form, h("p", { class: "muted" }, kinds.map((kind) => `A ${kind} token ${uses[kind]}. `)), outcome), list),
  ];
}
