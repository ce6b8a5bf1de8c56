import * as z from "zod";
import { RemoteError } from "../link/calls.js";

/** What the agent sends. `src/python/podbreak_agent` is the other end. */

export const PROTOCOL = 1;

export const Hello = z.object({
  protocol: z.int(),
  python: z.string(),
  import_path: z.array(z.string()),
  /** The source files of the loaded modules, without the standard library's. */
  files: z.array(z.string()),
  /** Whether an earlier session left debugpy compiled in the process. */
  has_debugpy: z.boolean(),
  diagnostics: z.array(z.string()),
});
export type Hello = z.infer<typeof Hello>;

export const RawVariable = z.object({
  name: z.string(),
  value: z.string(),
  type: z.string(),
  ref: z.int().optional(),
  redacted: z.boolean().optional(),
  truncated: z.boolean().optional(),
});
export type RawVariable = z.infer<typeof RawVariable>;

export const RawPage = z.object({ variables: z.array(RawVariable), next: z.int().nullable() });

const RawFrame = z.object({ name: z.string(), file: z.string(), line: z.int() });
export type RawFrame = z.infer<typeof RawFrame>;

const RawCapture = z.object({
  frames: z.array(RawFrame.extend({ library: z.boolean() })).min(1),
  /** The index of the frame whose locals these are. */
  focus: z.int().nonnegative(),
  locals: RawPage,
  exception: z.object({ type: z.string(), message: z.string() }).nullable(),
});
export type RawCapture = z.infer<typeof RawCapture>;

const PauseCause = z.enum(["max_pause", "liveness", "celery"]);
export type PauseCause = z.infer<typeof PauseCause>;

export const AgentEvent = z.discriminatedUnion("event", [
  z.object({
    event: z.literal("stopped"),
    stop: z.int(),
    thread: z.number(),
    reason: z.enum(["breakpoint", "step", "pause", "entry", "exception"]),
    breakpoints: z.array(z.string()),
    /** Which hit of each this is in the worker. A debugpy that podbreak did not start does not count. */
    hits: z.record(z.string(), z.int()).optional(),
    /** Whether a step or a pause ends here, so that the stop stands whatever the breakpoints say. */
    stepped: z.boolean(),
    capture: RawCapture,
    resumes_in: z.number(),
    cause: PauseCause,
    overridden: PauseCause.nullable(),
    blocks_worker: z.boolean(),
  }),
  /** The deadline passed, one of the service's signal handlers `raised` on the held thread, or the service is stopping. */
  z.object({ event: z.literal("expired"), stop: z.int(), why: z.enum(["expired", "raised", "shutdown"]) }),
  /** The service has been told to stop, so no thread is held any more. */
  z.object({ event: z.literal("draining") }),
  /** A thread did not stop: its step left the application, or the liveness probe has yet to recover. */
  z.object({ event: z.literal("ran_on"), thread: z.number(), why: z.enum(["left", "probe"]) }),
  z.object({
    event: z.literal("evaluated"),
    ticket: z.int(),
    result: RawVariable.nullish(),
    error: RemoteError.optional(),
  }),
  z.object({ event: z.literal("logged"), breakpoint: z.string(), text: z.string(), hit: z.int().optional() }),
  /** The latest hit that was not reported, and how many lines a logpoint has dropped since the last such event. */
  z.object({ event: z.literal("counted"), breakpoint: z.string(), hits: z.int(), dropped: z.int() }),
  /** A breakpoint, or else the snapshot, went past its budget. */
  z.object({ event: z.literal("switched_off"), breakpoint: z.string().optional(), reason: z.string() }),
  /** The agent's own code raised, and the guard kept that from the service. */
  z.object({ event: z.literal("faulted"), diagnostic: z.string() }),
  z.object({ event: z.literal("captured"), capture: RawCapture }),
]);
export type AgentEvent = z.infer<typeof AgentEvent>;
export type Stopped = Extract<AgentEvent, { event: "stopped" }>;

export const Bindings = z.array(z.object({ id: z.string(), line: z.int().optional(), error: RemoteError.optional() }));

export const RawThreads = z.array(z.object({ thread: z.number(), name: z.string(), busy: z.boolean() }));

/** How often a line was reached, and what its condition did. */
const Tally = z.object({ reached: z.int(), false: z.int(), raised: z.int(), error: z.string() });
export type Tally = z.infer<typeof Tally>;

/** `copies` are other files of the same name that the process has loaded. */
const LineReport = Tally.extend({ loaded: z.boolean().default(true), copies: z.array(z.string()).default([]) });
export type LineReport = z.infer<typeof LineReport>;

/** A sentence for each reason why the agent may have missed an event. */
const BlindSpots = z.array(z.string());

export const BreakpointReports = z.array(LineReport.extend({ id: z.string(), blind_spots: BlindSpots }));
export type BreakpointReport = z.infer<typeof BreakpointReports>[number];
export const SnapshotReport = z.object({
  lines: z.array(LineReport.extend({ line: z.int() })),
  raises: Tally,
  traces: z.boolean(),
  blind_spots: BlindSpots,
});

const Folded = z.object({
  groups: z.array(z.object({ names: z.array(z.string()), count: z.int(), frames: z.array(RawFrame) })),
  omitted: z.int(),
});
export type Folded = z.infer<typeof Folded>;
export const RawStacks = z.object({ threads: Folded, tasks: Folded, has_all_greenlets: z.boolean() });
