/**
 * Each is `programs/NAME.py`, which checks one thing about itself for ever. Its docstring says what. It prints a dot for
 * each turn, and anything else that it prints fails the test. It runs in a fresh process under each probe of
 * `probes.ts`, of which the first does nothing, as a control.
 */
export interface Witness {
  name: string;
  /** Its command-line arguments. */
  args?: string[];
  /** It raises an exception in a thread that is held, which ends the stop. */
  endsStops?: boolean;
  /** It has a trace function, so before Python 3.12 a probe that needs one must be refused. */
  traces?: boolean;
  /** Its line runs in a task or in a loop's worker thread, where `await` must work. Elsewhere that must be refused. */
  awaits?: boolean;
  /** It has an event loop that never stops, on which `exec` can await. */
  hasStandingLoop?: boolean;
  /** It checks that its children are free of probes, so they are not followed. */
  leavesChildren?: boolean;
}

export const WITNESSES: Witness[] = [
  { name: "shared_writes" },
  { name: "alarms", endsStops: true },
  { name: "sent_exceptions", endsStops: true },
  { name: "pool_limits", endsStops: true },
  { name: "lifetimes" },
  { name: "own_locals" },
  { name: "handled_exception" },
  { name: "unwinding" },
  { name: "context_variables" },
  { name: "generators" },
  { name: "tasks", awaits: true },
  { name: "event_loop", args: ["asyncio"], awaits: true },
  { name: "event_loop", args: ["uvloop"], awaits: true },
  { name: "worker_thread", awaits: true },
  { name: "standing_loop", hasStandingLoop: true },
  { name: "recursion_depth" },
  { name: "collector" },
  { name: "heap_search" },
  { name: "warning_filters" },
  { name: "imports" },
  { name: "descriptors" },
  { name: "tracer", traces: true },
  { name: "profiler" },
  { name: "forks", leavesChildren: true },
  { name: "children" },
  { name: "pool_hooks" },
  { name: "copied_code" },
  { name: "settings" },
  { name: "own_code" },
  { name: "printing" },
  { name: "web_objects" },
  { name: "wsgi_requests" },
  { name: "asgi_requests", awaits: true },
];
