import { type Effect, exceeds } from "../../guard/policy/effects.js";
import type { Request } from "../../guard/policy/gate.js";
import type { Operation } from "./operation.js";

/** These carry the caller's code or request wherever they appear, so no operation can forget to say so. */
const EXECUTING = ["condition", "log_message", "request", "replay", "listen", "expression", "code"];

/** The arguments of an operation that raise its effect, each with the effect that it gives. */
export function raisingArguments({ input, effect, raises }: Operation): [name: string, effect: Effect][] {
  return Object.keys(input.shape).flatMap((name) => {
    const raised = raises?.[name] ?? (EXECUTING.includes(name) ? "execute" : effect);
    return exceeds(raised, effect) ? [[name, raised]] : [];
  });
}

/** A call as the policy sees it. With no arguments, it is the least that the operation can do. */
export function requestOf(operation: Operation, input: Record<string, unknown> = {}): Request {
  const request: Request = { tool: operation.name, effect: operation.effect, optIn: operation.optIn };
  const given = raisingArguments(operation).filter(([name]) => isGiven(input[name]));
  for (const [raisedBy, effect] of given) {
    if (exceeds(effect, request.effect)) Object.assign(request, { effect, raisedBy });
  }
  return request;
}

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== false && !(Array.isArray(value) && value.length === 0);
}
