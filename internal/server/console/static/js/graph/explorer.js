// A drawing to explore, by pointer or by keyboard: choose a node, read about it, and add what is around it.
/** @import {View} from "../router.js" */
/** @import {Graph, GraphEdge, GraphNode} from "../types.js" */
import { to, toGraph, toReceipts } from "../address.js";
import { fill, h, refill } from "../dom.js";
import { capital, count } from "../format.js";
import { badge } from "../parts/badges.js";
import { code, failure } from "../parts/layout.js";
import { excerpt } from "../text.js";
import { drawing, loadLibrary } from "./drawing.js";

/** Below this zoom, labels cannot be read. */
const legible = 0.6;

/** The page that has more about a node. @param {GraphNode} node */
function pageOf({ id, kind }) {
  const name = id.slice(kind.length + 1);
  const [system, ...rest] = name.split(" ");
  switch (kind) {
    case "session":
      return to("sessions", name);
    case "receipt":
    case "incident":
      return /^[0-9a-f]+$/.test(name) ? to("receipts", name) : to("incidents", "", { incident: name });
    case "adapter":
    case "approver":
      return toReceipts({ [kind]: name });
    case "action":
      return rest.length ? toReceipts({ system, operation: rest.join(" ") }) : undefined;
    case "destination":
      return toReceipts({ system, target: rest.join(" ") });
    default:
      return undefined;
  }
}

/** @param {GraphNode} node @param {() => void} expand */
function about(node, expand) {
  const page = pageOf(node);
  return [
    h("p", { class: "badges" }, h("strong", {}, capital(node.kind)), code(node.label), node.level && badge(node.level),
      h("span", { class: "muted" }, [node.detail, node.count && count(node.count, "time")].filter(Boolean).join(" · "))),
    h("p", { class: "buttons" },
      h("button", { id: "expand", onclick: expand }, "Add what is around it"),
      h("a", { href: toGraph({ question: "around", node: node.id }) }, "Start from it"),
      page && h("a", { href: page }, "Open its records")),
  ];
}

/** @param {View} view @param {Graph} graph */
export async function explorer(view, graph) {
  /** @type {Map<string, GraphNode>} */
  const nodes = new Map();
  /** @type {Map<string, GraphEdge>} */
  const edges = new Map();
  const canvas = h("div", { class: "canvas", role: "img", "aria-label": `${graph.title}. The list of nodes and the table say the same.` });
  const picker = h("select", { id: "node", "aria-label": "Node" });
  picker.addEventListener("change", () => choose(picker.value));
  const chosen = h("div", { class: "stack", "aria-live": "polite" });
  const cytoscape = await loadLibrary();
  /** @type {ReturnType<typeof drawing> | undefined} */
  let drawn;

  /** @param {Graph} answer */
  function merge(answer) {
    for (const node of answer.nodes) nodes.set(node.id, nodes.get(node.id) ?? node);
    for (const edge of answer.edges) edges.set(JSON.stringify([edge.from, edge.label, edge.to]), edge);
    const all = [...nodes.values()];
    fill(picker, h("option", { value: "" }, `${count(all.length, "node")}: choose one`),
      all.toSorted((a, b) => a.id.localeCompare(b.id)).map(({ id, kind, label }) => h("option", { value: id }, `${kind}: ${excerpt(label, 80)}`)));
    drawn?.show(all, [...edges.values()]);
    drawn?.fit(legible);
  }

  /** @param {string} id */
  function choose(id) {
    const node = nodes.get(id);
    picker.value = id;
    drawn?.choose(id);
    refill(chosen, node ? about(node, () => expand(id)) : h("p", { class: "badges muted" },
      "Click a node for its paths; double-click for more. Strictest decision:", ["warn", "ask", "block"].map((level) => badge(level))));
  }

  /** @param {string} id */
  async function expand(id) {
    try {
      merge(await view.get("/graph", { question: "around", node: id }));
      choose(id);
    } catch (error) {
      fill(chosen, failure(error));
    }
  }

  // Cytoscape measures its container, so it starts once that is on the page.
  const observer = new ResizeObserver(() => {
    if (drawn || !canvas.isConnected) return drawn?.fit(legible);
    drawn = drawing(cytoscape, canvas, view.signal, (id, twice) => (twice ? expand(id) : choose(id)));
    merge(graph);
    choose("");
  });
  observer.observe(canvas);
  view.signal.addEventListener("abort", () => observer.disconnect());

  const wide = h("button", { class: "widen", "aria-pressed": "false" }, "Full width");
  wide.addEventListener("click", () => (wide.ariaPressed = String(wide.ariaPressed !== "true")));
  return h("div", { class: "card" },
    h("div", { class: "buttons" }, picker,
      h("button", { "aria-label": "Zoom out", onclick: () => drawn?.zoom(1 / 1.3) }, "−"),
      h("button", { "aria-label": "Zoom in", onclick: () => drawn?.zoom(1.3) }, "+"),
      h("button", { onclick: () => drawn?.fit() }, "Fit"), wide),
    canvas, chosen);
}
