// Places nodes in columns by kind, so that a path reads from the agent on the left to what it reached on the right.
/** @import {GraphEdge, GraphNode} from "../types.js" */

const columnsOfKinds = [
  ["agent"], ["adapter"], ["session"], ["receipt"], ["action"], ["destination"], ["boundary", "decision", "incident", "risk"], ["profile", "approver"],
];

export const box = { width: 132, height: 36 };
const pitch = { x: box.width + 40, y: box.height + 9 };

/** @param {GraphNode[]} nodes @param {GraphEdge[]} edges */
export function place(nodes, edges) {
  const columns = columnsOfKinds.map((kinds) => kinds.flatMap((kind) => nodes.filter((node) => node.kind === kind))).filter((column) => column.length);
  /** @type {Map<string, string[]>} */
  const neighbours = new Map(nodes.map(({ id }) => [id, []]));
  for (const { from, to } of edges) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const tallest = Math.max(...columns.map((column) => column.length));

  /** @type {Map<string, {x: number, y: number}>} */
  const places = new Map();
  /** Beside its neighbours to the left, so that few edges cross. @param {GraphNode} node */
  function wanted({ id, kind }) {
    const heights = kind === "receipt" ? [] : (neighbours.get(id) ?? []).flatMap((other) => places.get(other)?.y ?? []);
    return heights.reduce((sum, y) => sum + y, 0) / Math.max(heights.length, 1);
  }
  columns.forEach((column, across) => {
    const spread = Math.min(tallest / column.length, 1.6);
    const ordered = column.toSorted((a, b) => a.kind.localeCompare(b.kind) || wanted(a) - wanted(b));
    ordered.forEach(({ id }, down) => places.set(id, { x: across * pitch.x, y: (down - (column.length - 1) / 2) * pitch.y * spread }));
  });
  return places;
}
