// The console's sections, for the menu, the router and the keyboard alike.
/** @import {Me} from "./types.js" */
/** @import {Render} from "./router.js" */
import { approvals } from "./pages/approvals.js";
import { coverage } from "./pages/coverage.js";
import { credentials } from "./pages/credentials.js";
import { graphPage } from "./pages/graph.js";
import { incidents } from "./pages/incidents.js";
import { machines } from "./pages/machines.js";
import { receipt } from "./pages/receipt.js";
import { receipts } from "./pages/receipts.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";

/**
 * @typedef {object} Section
 * @property {string} name its place in the address
 * @property {string} key pressed after g, it leads here
 * @property {string} icon a path in a box of 24 by 24
 * @property {Render} list
 * @property {Render} [one] the page of one item
 * @property {string} [need] a permission
 */

/** @type {Section[]} */
export const sections = [
  { name: "approvals", key: "a", list: approvals, one: approvals, icon: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5" },
  { name: "sessions", key: "s", list: sessions, one: session, icon: "M3 12h4l3-7 4 14 3-7h4" },
  { name: "receipts", key: "r", list: receipts, one: receipt, icon: "M6 3h12v18l-3-2-3 2-3-2-3 2zM10 8h4M10 12h4" },
  { name: "incidents", key: "i", list: incidents, icon: "M12 4l9 16H3zM12 10v4M12 17v.01" },
  { name: "coverage", key: "c", list: coverage, icon: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM9 12l2 2 4-4" },
  { name: "graph", key: "g", list: graphPage, icon: "M3 10h4v4H3zM17 4h4v4h-4zM17 16h4v4h-4zM7 12h4l6-6M11 12l6 6" },
  { name: "machines", key: "m", list: machines, icon: "M4 5h16v11H4zM2 20h20" },
  { name: "credentials", key: "t", list: credentials, need: "administer", icon: "M11 13l9-9M17 7l3 3M4 16a4 4 0 108 0 4 4 0 10-8 0" },
];

/** @param {Me} me */
export const sectionsFor = (me) => sections.filter(({ need }) => !need || me.permissions.includes(need));
