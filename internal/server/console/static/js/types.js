// The API's shapes, as far as the console reads them. docs/openapi.json and docs/formats.md have the rest.

/**
 * @template T
 * @typedef {{items: T[], next?: string}} Page
 */

/** @typedef {{name: string, role: string, permissions: string[], mode: "local" | "team"}} Me */

/**
 * @typedef {object} Action
 * @property {string} category
 * @property {string} system
 * @property {string} operation
 * @property {string} reversibility
 * @property {string} [target]
 * @property {string} [subject]
 * @property {string[]} [params]
 * @property {string[]} [traits]
 */

/** @typedef {{actions: Action[], coverage: string, runtime: string, inputs?: {name: string, value: string}[]}} Act */
/** @typedef {{id: string, label: string, severity: string, confidence: string, evidence: string[]}} Pattern */
/** @typedef {{value: number, reasons: string[]}} Part */
/** @typedef {{total: number, impact: Part, exposure: Part, control_weakness: Part, evidence_confidence: Part}} Score */
/** @typedef {{kind: string, tool: string, detail?: string}} Signal */
/** @typedef {{level?: string, score?: number, signals?: Signal[]}} Threat */
/** @typedef {{index: number, digest: string}} Ref */

/**
 * @typedef {"decision" | "rule" | "reason" | "command" | "authority" | "approver" | "expires" | "outcome" | "incident" | "actor"
 *   | "session" | "adapter" | "depth" | "workspace" | "destination" | "policy" | "fingerprint" | "effect_key"} TextMember
 */

/**
 * @typedef {object} OtherMembers
 * @property {string[]} [summaries]
 * @property {string[]} [gaps]
 * @property {number[]} [held]
 * @property {Pattern[]} [patterns]
 * @property {Score} [score]
 * @property {Threat} [threat]
 * @property {Ref} [about]
 * @property {number} [missing]
 * @property {{profile: string, posture: string}} [terms]
 * @property {Act} [act]
 */

/** @typedef {Partial<Record<TextMember, string>> & OtherMembers} Body */

/**
 * @typedef {object} Receipt
 * @property {string} id
 * @property {string} machine
 * @property {number} index
 * @property {string} kind
 * @property {string} [time]
 * @property {string} verification
 * @property {string} [problem]
 * @property {Body} [body]
 */

/** @typedef {Receipt & {signed: string, related: Receipt[]}} Story */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} machine
 * @property {"pending" | "granted" | "denied"} state
 * @property {string} asked
 * @property {string} expires
 * @property {number} quorum
 * @property {string[]} approvers
 * @property {boolean} [next_session]
 * @property {boolean} [terminal_only]
 * @property {Body} request
 */

/**
 * @typedef {Record<"machine" | "session" | "actor" | "adapter" | "workspace" | "first" | "last", string>
 *   & Record<"receipts" | "calls" | "asked" | "blocked" | "incidents" | "threat_score", number>
 *   & {threat_level?: string}} Session
 */

/** @typedef {Record<string, number>} Counts */
/** @typedef {{adapter: string, calls: number, last: string} & Record<"coverage" | "depth" | "decisions" | "incidents", Counts>} Coverage */

/**
 * @typedef {object} Machine
 * @property {string} name
 * @property {string} key
 * @property {string} checkpoint
 * @property {number} receipts
 * @property {number} [behind]
 * @property {string} [countersigned]
 * @property {number} [attested]
 * @property {string} [fault]
 * @property {number} [policy_version]
 * @property {string} [seen]
 */

/** @typedef {{name: string, kind: string, created: string, revoked?: boolean}} Credential */

/** @typedef {{id: string, kind: string, label: string, count?: number, level?: string, detail?: string}} GraphNode */
/** @typedef {{from: string, to: string, label?: string, count?: number, level?: string}} GraphEdge */
/** @typedef {{title: string, nodes: GraphNode[], edges: GraphEdge[], columns: string[], rows: string[][], notes?: string[]}} Graph */

/** @typedef {Record<string, string | undefined>} Query */

export {};
