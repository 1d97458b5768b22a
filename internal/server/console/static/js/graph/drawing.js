// Draws a graph with Cytoscape, which loads only when a drawing is first needed.
/** @import {StylesheetJson} from "cytoscape" */
/** @import {GraphEdge, GraphNode} from "../types.js" */
import { h } from "../dom.js";
import { printable } from "../text.js";
import { colour, theme } from "../theme.js";
import { boxHeight, place } from "./layout.js";

export const loadLibrary = async () => (await import("../../vendor/cytoscape/cytoscape.esm.min.mjs")).default;

const font = { family: "Arial, sans-serif", size: 12.5 };

/**
 * Cuts a label to a width. It keeps both ends, since paths and addresses differ at either.
 * @param {string} label @param {number} width @param {CanvasRenderingContext2D | null} ruler
 */
function fitted(label, width, ruler) {
  const letters = [...printable(label)];
  const cut = (/** @type {number} */ kept) => [...letters.slice(0, Math.ceil(0.6 * kept)), "…", ...letters.slice(-Math.floor(0.4 * kept))].join("");
  let text = letters.join("");
  for (let kept = Math.min(letters.length - 1, 60); kept > 4 && (ruler?.measureText(text).width ?? 0) > width; kept--) text = cut(kept);
  return text;
}

/** @returns {StylesheetJson} */
function styles() {
  const [text, surface, edge, accent] = ["text", "surface", "edge", "accent"].map(colour);
  const levels = ["warn", "ask", "block"].flatMap((level) => [
    { selector: `node.${level}`, style: { "border-color": colour(level), "border-width": 1.6 } },
    { selector: `edge.${level}`, style: { "line-color": colour(level), "target-arrow-color": colour(level) } },
  ]);
  return [
    {
      selector: "node",
      style: {
        width: "data(width)", height: boxHeight, shape: "round-rectangle", "background-color": colour("page"), "border-color": edge, "border-width": 1,
        label: "data(label)", color: text, "font-family": font.family, "font-size": font.size,
        "text-wrap": "wrap", "line-height": 1.2, "text-valign": "center",
      },
    },
    {
      selector: "edge",
      style: {
        width: "data(width)", "curve-style": "straight", "line-color": edge, "line-opacity": 0.55, color: text, "font-size": 10,
        "target-arrow-shape": "triangle", "target-arrow-color": edge, "arrow-scale": 0.7,
        "text-background-color": surface, "text-background-opacity": 1, "text-background-padding": "2px",
      },
    },
    { selector: "edge.forwards", style: { "source-endpoint": "50% 0", "target-endpoint": "-50% 0" } },
    { selector: "edge.backwards", style: { "source-endpoint": "-50% 0", "target-endpoint": "50% 0" } },
    ...levels,
    { selector: ".aside", style: { opacity: 0.18 } },
    { selector: "edge.near", style: { label: "data(label)", "line-opacity": 1 } },
    { selector: "node.chosen", style: { "border-color": accent, "border-width": 3 } },
  ];
}

/**
 * @param {typeof import("cytoscape")} cytoscape @param {HTMLElement} container
 * @param {AbortSignal} signal @param {(id: string, expand: boolean) => void} onChoose
 */
export function drawing(cytoscape, container, signal, onChoose) {
  const cy = cytoscape({ container, style: styles(), minZoom: 0.1, maxZoom: 2.5, autounselectify: true, boxSelectionEnabled: false });
  cy.on("tap", ({ target }) => onChoose(target.data("name") ?? "", false));
  cy.on("dbltap", "node", ({ target }) => onChoose(target.data("name"), true));
  theme.addEventListener("change", () => cy.style(styles()), { signal });
  signal.addEventListener("abort", () => cy.destroy());
  const ruler = h("canvas").getContext("2d");
  if (ruler) ruler.font = `${font.size}px ${font.family}`;
  const middle = () => ({ x: cy.width() / 2, y: cy.height() / 2 });
  /** @param {number} level */
  const zoomTo = (level) => cy.zoom({ level, renderedPosition: middle() });

  /** @param {number} smallest a zoom below which the rest is left to panning */
  function fit(smallest = 0) {
    cy.resize().fit(undefined, 16);
    zoomTo(Math.max(smallest, Math.min(cy.zoom(), 1.15)));
  }

  return {
    fit,
    /** @param {number} factor */
    zoom: (factor) => zoomTo(cy.zoom() * factor),

    /** @param {GraphNode[]} nodes @param {GraphEdge[]} edges */
    show(nodes, edges) {
      const { places, width } = place(nodes, edges, cy.width());
      // Names are hostile text, and Cytoscape reads ids as parts of selectors.
      const ids = new Map(nodes.map(({ id }, number) => [id, `n${number}`]));
      /** @param {string} id */
      const x = (id) => places.get(id)?.x ?? 0;
      cy.elements().remove();
      cy.add(nodes.map(({ id, kind, label, level, detail }) => {
        const lines = [label, (kind === "receipt" && detail) || `(${kind})`].map((line) => fitted(line, width - 10, ruler));
        return { data: { id: ids.get(id), name: id, label: lines.join("\n"), width }, position: places.get(id), classes: level };
      }));
      cy.add(edges.map(({ from, to, label = "", count = 1, level = "" }) => ({
        data: { source: ids.get(from), target: ids.get(to), label, width: 1 + Math.log10(Math.max(count, 1)) / 2 },
        classes: `${level} ${x(to) > x(from) ? "forwards" : x(to) < x(from) ? "backwards" : ""}`,
      })));
    },

    /** Dims all but the paths through a node. @param {string} name */
    choose(name) {
      cy.elements().removeClass("aside near chosen");
      const node = cy.nodes().filter((each) => each.data("name") === name);
      if (node.empty()) return;
      cy.elements().difference(node.union(node.predecessors()).union(node.successors())).addClass("aside");
      node.addClass("chosen").connectedEdges().addClass("near");
      const { x, y } = node.nodes()[0].renderedPosition();
      if (x < 0 || y < 0 || x > cy.width() || y > cy.height()) cy.center(node);
    },
  };
}
