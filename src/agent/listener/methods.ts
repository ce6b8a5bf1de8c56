import type { AgentMethod } from "../protocol.js";

/** The calls that can be answered through a listening debugpy. The others need our agent in the process. */
const METHODS = [
  "hello",
  "start_debugger",
  "set_breakpoints",
  "skip_hits",
  "breakpoint_reports",
  "threads",
  "pause",
  "cancel_step",
  "drain",
  "resume",
  "variables",
  "evaluate",
  "complete",
] as const satisfies AgentMethod[];

export type ListenerMethod = (typeof METHODS)[number];

export function isListenerMethod(method: AgentMethod): method is ListenerMethod {
  return METHODS.some((each) => each === method);
}
