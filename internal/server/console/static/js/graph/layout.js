// Places nodes in columns by kind, so that a path reads from the agent on the left to what it reached on the right.
/** @import {GraphEdge, GraphNode} from "../types.js" */

const columnsOfKinds = [
  ["agent"], ["adapter"], ["session"], ["receipt"], ["action"], ["destination"], ["boundary", "decision", "incident"], ["risk", "profile", "approver"],
];

export const boxHeight = 38;
const rowHeight = boxHeight + 8;

/** Neighbouring columns of one node each become one, which leaves room for larger labels. @param {GraphNode[]} nodes */
function columnsOf(nodes) {
  const apart = columnsOfKinds.map((kinds) => nodes.filter(({ kind }) => kinds.includes(kind))).filter((column) => column.length);
  /** @type {GraphNode[][]} */
  const columns = [];
  apart.forEach((column, across) => {
    if (column.length === 1 && apart[across - 1]?.length === 1) columns[columns.length - 1].push(...column);
    else columns.push([...column]);
  });
  return columns;
}

/**
 * Returns each node's place, and a width for their boxes that uses the room.
 * @param {GraphNode[]} nodes @param {GraphEdge[]} edges @param {number} room in pixels
 */
export function place(nodes, edges, room) {
  const columns = columnsOf(nodes);
  const columnWidth = Math.min(Math.max((1.15 * room) / columns.length, 164), 460);
  const kinds = columnsOfKinds.flat();
  /** @type {Map<string, string[]>} */
  const neighbours = new Map(nodes.map(({ id }) => [id, []]));
  for (const { from, to } of edges) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const tallest = Math.max(12, ...columns.map((column) => column.length));

  /** @type {Map<string, {x: number, y: number}>} */
  const places = new Map();
  /** Beside its neighbours to the left, so that few edges cross. @param {GraphNode} node */
  function wanted({ id, kind }) {
    const heights = kind === "receipt" ? [] : (neighbours.get(id) ?? []).flatMap((other) => places.get(other)?.y ?? []);
    return heights.reduce((sum, y) => sum + y, 0) / Math.max(heights.length, 1);
  }
  columns.forEach((column, across) => {
    const spread = Math.min(tallest / column.length, 1.8);
    const ordered = column.toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || wanted(a) - wanted(b));
    ordered.forEach(({ id }, down) => places.set(id, { x: across * columnWidth, y: (down - (column.length - 1) / 2) * rowHeight * spread }));
  });
  return { places, width: Math.min(0.78 * columnWidth, 300) };
}
