import type { Effect } from "./effects.js";

export interface Rule {
  action: "allow" | "deny" | "approve";
  reason?: string;
  rate_limit?: { calls: number; seconds: number };
}

/** What a team lets podbreak do. A list that is left out allows everything. */
export interface Policy {
  /** The highest effect. */
  allow: Effect;
  /** For a tool that `tools` does not name. */
  default: Rule;
  /** By operation name, without `debugpy_`. */
  tools: Readonly<Partial<Record<string, Rule>>>;
  /** For every call that has the effect, on top of its tool's rule. */
  effects: Readonly<Partial<Record<Effect, Rule>>>;
  targets?: readonly string[];
  namespaces?: readonly string[];
  contexts?: readonly string[];
  /** The folders of this machine that a call may name as a checkout, besides the server's own. */
  sources?: readonly string[];
}

export const OPEN_POLICY: Policy = { allow: "execute", default: { action: "allow" }, tools: {}, effects: {} };
