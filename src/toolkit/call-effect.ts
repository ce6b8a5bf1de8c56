import type { Operation } from "./operation.js";
import { type Effect, exceeds } from "./policy/effects.js";
import type { PolicyRequest } from "./policy/gate.js";
import { type Tag, tagsIn } from "./tags.js";

/** Text with no tag counts as code, so that a forgotten tag cannot let more through. */
const EXECUTING: readonly (Tag | undefined)[] = ["code", "request", undefined];

/** The arguments of an operation that raise its effect, each with the effect that it gives. */
export function raisingArguments({ input, effect }: Operation): [name: string, effect: Effect][] {
  return Object.entries(input.shape).flatMap(([name, schema]) => {
    const raised = tagsIn(schema).some((tag) => EXECUTING.includes(tag)) ? "execute" : effect;
    return exceeds(raised, effect) ? [[name, raised]] : [];
  });
}

/** A call as the policy sees it. With no arguments, it is the least that the operation can do. */
export function policyRequestOf(operation: Operation, input: Record<string, unknown> = {}): PolicyRequest {
  const request: PolicyRequest = { tool: operation.name, effect: operation.effect, optIn: operation.optIn };
  const given = raisingArguments(operation).filter(([name]) => isGiven(input[name]));
  for (const [raisedBy, effect] of given) {
    if (exceeds(effect, request.effect)) Object.assign(request, { effect, raisedBy });
  }
  return request;
}

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== false && !(Array.isArray(value) && value.length === 0);
}
