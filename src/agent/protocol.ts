/** What the agent takes and sends. `npm run protocol` writes `src/python/podbreak_agent/protocol.pyi` from this. */
import * as z from "zod";
import {
  Bool,
  Float,
  Int,
  type MethodTable,
  None,
  type ParamsOf,
  RemoteError,
  type ResultOf,
  Text,
  TextMap,
  Texts,
} from "../link/methods.js";
import { PatchFile, PreparedPatch, RawRefusal } from "./patch-protocol.js";
import { RawRecording, RawRequest, RemoteLine, RequestFilter, RequestTally, Sighting } from "./request-protocol.js";

/** What only the inside of a process knows of its code. */
export const Hello = z.object({
  python: Text,
  import_path: Texts,
  /** The source files of the loaded modules, without the standard library's. */
  files: Texts,
  /** Whether an earlier session left debugpy compiled in the process. */
  has_debugpy: Bool,
  /** The text of each file that a live patch has replaced, by its real path. */
  patched: TextMap,
  /** The agent's latest faults. */
  diagnostics: Texts,
});
export type Hello = z.infer<typeof Hello>;

/** What `listener.py` finds in a process that has a listening debugpy and no relay. */
export const Survey = z.object({ pid: Int, cwd: Text, python: Text, import_path: Texts, files: Texts });

export const RawVariable = z.object({
  name: Text,
  value: Text,
  type: Text,
  ref: Int.optional(),
  redacted: Bool.optional(),
  truncated: Bool.optional(),
  /** Set for a field that a renderer made up, which no attribute of that name holds. */
  virtual: Bool.optional(),
});
export type RawVariable = z.infer<typeof RawVariable>;

/** `next` is where the following page starts, if there is one. */
export const RawPage = z.object({ variables: z.array(RawVariable), next: Int.nullable() });
export type RawPage = z.infer<typeof RawPage>;

export const RawFrame = z.object({ name: Text, file: Text, line: Int });
export type RawFrame = z.infer<typeof RawFrame>;

/** Only the application's frames above the focus have `locals`. */
export const CapturedFrame = RawFrame.extend({ library: Bool, locals: RawPage.optional() });

/** How an exception is tied to the one before it in a chain: as `__cause__`, as `__context__`, or in a group. */
export const ExceptionLink = z.enum(["raised", "cause", "context", "member"]);
export const RawException = z.object({
  type: Text,
  message: Text,
  link: ExceptionLink,
  raised_at: RawFrame.nullable(),
});
export type RawException = z.infer<typeof RawException>;

export const RawEvaluation = z.object({ result: RawVariable.nullable(), error: Text.nullable(), output: Text });

export const RawCapture = z.object({
  frames: z.array(CapturedFrame).min(1),
  /** The index of the frame whose locals these are. */
  focus: Int.nonnegative(),
  locals: RawPage,
  /** Those that the focus's line names. */
  globals: z.array(RawVariable),
  /** The exception, if there is one, and then what led to it. */
  exceptions: z.array(RawException),
  /** One for each of a snapshot's expressions. */
  evaluations: z.array(RawEvaluation).optional(),
  request: RawRequest.optional(),
  seen: Sighting.optional(),
});
export type RawCapture = z.infer<typeof RawCapture>;

/** The limit that ends a stop. */
export const PauseCause = z.enum(["max_pause", "liveness", "celery", "rq"]);
export type PauseCause = z.infer<typeof PauseCause>;

export const PauseLimits = z.object({
  max_pause: Float,
  /** Whether the user set `max_pause`, which then overrides the other limits. */
  explicit: Bool,
  /**
   * From the liveness probe, in seconds. A worker may be blocked for `limit`, a block shorter than `brief` fails no
   * check, and after `recovery` without a longer block a check has passed.
   */
  probe: z.object({ limit: Float, brief: Float, recovery: Float }).nullable(),
});
export type PauseLimits = z.infer<typeof PauseLimits>;

export const StopReason = z.enum(["breakpoint", "step", "pause", "entry", "exception"]);

/** `ignore` carries on as if the thread had not stopped, with any step that was under way. */
export const Resumption = z.enum(["continue", "over", "in", "out", "ignore"]);
export type Resumption = z.infer<typeof Resumption>;

/** Python's thread identifier is an address, which may be past the integers that JavaScript calls safe. */
export const NativeThread = z.number();

export const AgentEvent = z.discriminatedUnion("event", [
  z.object({
    event: z.literal("stopped"),
    stop: Int,
    thread: NativeThread,
    reason: StopReason,
    breakpoints: Texts,
    /** For each of those breakpoints, the number of this hit in the worker. A listening debugpy does not count. */
    hits: z.record(Text, Int).optional(),
    /** Whether a step or a pause ends here, so that the stop stands whatever the breakpoints say. */
    stepped: Bool,
    capture: RawCapture,
    /** What the function that a step began in has returned, under that function's name. */
    returned: RawVariable.nullable(),
    /** Or that it has raised, in words. */
    unwound: z.string().nullable(),
    /** The exception as a value. */
    raised: RawVariable.nullable(),
    resumes_in: Float,
    cause: PauseCause,
    /** A shorter limit that the user's own overrides. */
    overridden: PauseCause.nullable(),
    blocks_worker: Bool,
  }),
  /** The deadline passed, one of the service's signal handlers `raised` on the held thread, or the service is stopping. */
  z.object({ event: z.literal("expired"), stop: Int, why: z.enum(["expired", "raised", "shutdown"]) }),
  /** The service has been told to stop, so no thread is held any more. */
  z.object({ event: z.literal("draining") }),
  /** A thread did not stop: its step `left` the application, or the `liveness` probe has yet to recover. */
  z.object({ event: z.literal("ran_on"), thread: NativeThread, why: z.enum(["left", "liveness"]) }),
  /** Statements and errors have no result. */
  z.object({
    event: z.literal("evaluated"),
    ticket: Int,
    result: RawVariable.nullable(),
    error: RemoteError.nullable(),
    /** What the code printed. */
    output: Text,
    awaited: Bool,
  }),
  z.object({ event: z.literal("logged"), breakpoint: Text, text: Text, hit: Int.optional() }),
  /**
   * The latest hit that was not reported. Since the last such event, a logpoint has dropped so many lines, and the
   * condition has raised so many errors; `error` is the latest.
   */
  z.object({ event: z.literal("counted"), breakpoint: Text, hits: Int, dropped: Int, errors: Int, error: Text }),
  /** The breakpoint went past its time budget. */
  z.object({ event: z.literal("switched_off"), breakpoint: Text, reason: Text }),
  z.object({ event: z.literal("captured"), probe: Text, capture: RawCapture }),
  /** The snapshot went past its time budget. */
  z.object({ event: z.literal("snapshot_off"), probe: Text, reason: Text }),
  z.object({ event: z.literal("recorded"), probe: Text, recording: RawRecording }),
  /** Some podbreak's patch has come, changed or gone. `texts` is as `patched` in `Hello`. */
  z.object({ event: z.literal("patched"), texts: TextMap }),
  /** This agent's patch was refused in a file that has only now been imported, or another podbreak has ended it. */
  z.object({ event: z.literal("patch_ended"), refusal: RawRefusal.nullable() }),
  /** The agent's own code raised, and the guard kept that from the service. */
  z.object({ event: z.literal("faulted"), diagnostic: Text }),
]);
export type AgentEvent = z.infer<typeof AgentEvent>;
export type Stopped = Extract<AgentEvent, { event: "stopped" }>;

/** An id always means the same breakpoint. `exception` is a class's name, `raised`, `uncaught` or `user_uncaught`. */
const anyBreakpoint = { id: Text, condition: Text.nullable(), enabled: Bool };
export const LineBreakpoint = z.object({ ...anyBreakpoint, ...RemoteLine.shape, log_message: Text.nullable() });
export type LineBreakpoint = z.infer<typeof LineBreakpoint>;
export const ExceptionBreakpoint = z.object({ ...anyBreakpoint, exception: Text });
export type ExceptionBreakpoint = z.infer<typeof ExceptionBreakpoint>;

/** The line that a breakpoint was bound to, or why it was refused. One on an exception has neither. */
export const BreakpointBinding = z.object({ id: Text, line: Int.optional(), error: RemoteError.optional() });
export type BreakpointBinding = z.infer<typeof BreakpointBinding>;

/**
 * How often a line was reached, how often its condition was false or raised, and the latest error. `elsewhere` counts
 * the passes outside the chosen requests, which `reached` does not.
 */
export const Tally = z.object({ reached: Int, false: Int, raised: Int, error: Text, elsewhere: Int.optional() });
export type Tally = z.infer<typeof Tally>;

/** `copies` are other files of the same name that the process has loaded. */
export const LineReport = Tally.extend({ loaded: Bool, copies: Texts });
export type LineReport = z.infer<typeof LineReport>;

/** A sentence for each reason why the agent may have missed an event. */
const blind_spots = Texts;

export const BreakpointReport = LineReport.extend({ id: Text, blind_spots });
export type BreakpointReport = z.infer<typeof BreakpointReport>;

export const WaitKind = z.enum(["lock", "semaphore", "thread", "task"]);

/** `name` is as the source writes it. `holders` are the first few, each with its kind, as in `thread left`. */
export const RawWait = z.object({
  kind: WaitKind,
  name: Text,
  holders: Texts,
  in_cycle: Bool,
  waiter: Text.optional(),
});
export type RawWait = z.infer<typeof RawWait>;

/** Threads or tasks that are alike, after they have been watched for a moment. `names` has the first few. */
export const RawGroup = z.object({
  names: Texts,
  count: Int,
  frames: z.array(RawFrame.extend({ locals: RawPage.optional() })),
  /** Of the first thread. */
  ident: NativeThread.nullable(),
  /** How many of the innermost calls were not there all the time. */
  moved: Int,
  /** Whether they stayed at one line, in one request, and took next to no CPU time. */
  is_still: Bool,
  /** Whether they are threads that are running a coroutine. */
  is_on_loop: Bool,
  /** How many CPUs they kept busy. */
  cpu: Float,
  requests: Texts,
  waits: z.array(RawWait),
  /** How many others wait for a lock that one of them holds. */
  blocks: Int,
});
export type RawGroup = z.infer<typeof RawGroup>;

/** `omitted` counts those in the groups that were left out. */
export const FoldedStacks = z.object({ groups: z.array(RawGroup), omitted: Int });
export type FoldedStacks = z.infer<typeof FoldedStacks>;

/** `bytes` is an estimate for the added items, and `limit` is the container's own bound. */
export const RawGrowth = z.object({
  held_by: Text,
  type: Text,
  items: Int,
  added: Int,
  bytes: Int.nullable(),
  limit: Int.nullable(),
  /** Whether one of the application's modules leads to it. */
  is_own: Bool,
});
export type RawGrowth = z.infer<typeof RawGrowth>;

export const FollowedChildren = z.object({
  /** The code that connects a fork. */
  payload: Text,
  /** The entry for PYTHONPATH that connects a new interpreter. */
  path: Text,
  /** Whether every program gets that entry, or only those whose arguments mention Python. */
  any_program: Bool,
  /** The most seconds that a child waits for its probes. Null is for good. */
  wait: Float.nullable(),
});

/** How a process that podbreak started is to begin. `child` is any process that the program starts. */
export const LaunchSettings = z.object({
  kind: z.enum(["script", "module", "code", "pytest", "command", "child"]),
  stop_on_entry: Bool,
  stop_at_failure: Bool,
});
export type LaunchSettings = z.infer<typeof LaunchSettings>;

/** Identifies one podbreak, so that a process can refuse a second. */
const owner = Text;
/** The folders whose code is the application's. */
const roots = Texts;

export const SnapshotSettings = z.object({
  roots,
  places: z.array(RemoteLine),
  exception: Text.nullable(),
  /** Capture at the places only when they raise. */
  only_failing: Bool,
  condition: Text.nullable(),
  expressions: Texts,
  hits: Int,
  /** The bytes that one capture's variables may take. */
  room: Int,
  expires_in: Float,
  masked: Bool,
  /** With no place and no exception, the requests that end as this says are captured. */
  requests: RequestFilter.nullable(),
});
export type SnapshotSettings = z.infer<typeof SnapshotSettings>;

export const RecorderSettings = z.object({
  roots,
  /** The first statement of a function whose call is to be recorded. With none, a request is. */
  place: RemoteLine.nullable(),
  requests: RequestFilter,
  /** Keep only a recording in which an exception leaves the application's code. */
  only_raising: Bool,
  /** How many turns of a loop get steps. */
  turns: Int,
  expires_in: Float,
  masked: Bool,
});
export type RecorderSettings = z.infer<typeof RecorderSettings>;

const AGENT_METHODS = {
  hello: { params: {}, result: Hello },
  stacks: {
    params: { roots, with_locals: Bool, masked: Bool },
    result: z.object({ threads: FoldedStacks, tasks: FoldedStacks, has_all_greenlets: Bool }),
  },
  /** The last walk gives what has grown from each walk to the next. One that is not complete left objects out. */
  walk_heap: {
    params: { roots, is_last: Bool },
    result: z.object({ growth: z.array(RawGrowth), rss: Int, objects: Int, is_complete: Bool }),
  },
  /** The header of a function that is loaded, by its full dotted name. */
  find_function: { params: { name: Text }, result: RemoteLine.nullable() },
  /** `sources` has pydevd's files by module name. With `share`, the result is what `adopt_debugpy` takes. */
  compile_debugpy: { params: { owner, sources: TextMap, share: Bool }, result: Text.nullable() },
  adopt_debugpy: { params: { owner, shared: Text }, result: None },
  start_debugger: {
    params: { owner, roots, limits: PauseLimits, masked: Bool, just_my_code: Bool, requests: RequestFilter.nullable() },
    result: None,
  },
  /** `probe` names the snapshot in later calls and events. */
  start_snapshot: { params: { probe: Text, owner, settings: SnapshotSettings }, result: None },
  /** Sends the captures that were held only to learn their request's status. */
  flush_snapshot: { params: { probe: Text }, result: None },
  /** `traces` is true if the snapshot slows all of the service's code. */
  snapshot_report: {
    params: { probe: Text },
    result: z.object({
      lines: z.array(LineReport.extend({ line: Int })),
      raises: Tally,
      requests: RequestTally.nullable(),
      traces: Bool,
      blind_spots,
    }),
  },
  /** The recording follows as a `recorded` event, after which the recorder is off. */
  start_recorder: { params: { probe: Text, owner, settings: RecorderSettings }, result: None },
  /**
   * With `finish`, one that is under way ends now. `missed` requests qualified while they were not being recorded, and
   * `unseen` ones could not be recorded because of another tracer.
   */
  recorder_report: {
    params: { probe: Text, finish: Bool },
    result: z.object({
      requests: RequestTally,
      line: LineReport.nullable(),
      recorded: Int,
      missed: Int,
      unseen: Int,
      traces: Bool,
    }),
  },
  /** The patterns for `Host` in the application's settings. */
  accepted_hosts: { params: {}, result: Texts },
  /** The agent interrupts the code after `timeout` seconds. */
  exec: { params: { code: Text, timeout: Float, masked: Bool }, result: RawEvaluation },
  /** The application's loaded files that have been written since the service began. */
  modified_files: { params: { roots }, result: Texts },
  /** Changes nothing yet. */
  start_patch: { params: { owner, roots }, result: None },
  /** Ends the patch of whichever podbreak. False if there is none. */
  end_any_patch: { params: {}, result: Bool },
  /** Switches every probe off. */
  off: { params: {}, result: None },
} satisfies MethodTable;

const STARTUP_METHODS = {
  /** From now on, the Python processes that this one starts connect to the relay's start-up socket. */
  follow_children: { params: { settings: FollowedChildren }, result: None },
  /** For a child, which may end right after its job. From now on it reports each event before it runs on. */
  expect_sudden_exit: { params: {}, result: None },
  /** Lets a process that came by the start-up socket run. The result says whether it was still waiting. */
  release: { params: { launch: LaunchSettings.nullable() }, result: Bool },
} satisfies MethodTable;

/** These work once `start_debugger` has. A `frame` is an index in the stop's capture. */
const DEBUGGER_METHODS = {
  /** Replaces the whole set. */
  set_breakpoints: {
    params: { breakpoints: z.array(z.union([LineBreakpoint, ExceptionBreakpoint])) },
    result: z.array(BreakpointBinding),
  },
  /**
   * Hits up to number `until` go unreported, or all do if it is null. With a `period`, only one in so many is reported
   * after that. The result is the number of the latest hit that went unreported.
   */
  skip_hits: { params: { breakpoint: Text, until: Int.nullable(), period: Int }, result: Int },
  breakpoint_reports: { params: {}, result: z.array(BreakpointReport) },
  /** A `busy` thread is in a function of the application. */
  threads: { params: {}, result: z.array(z.object({ thread: NativeThread, name: Text, busy: Bool })) },
  /** The result is the thread that was chosen. Its stop follows as an event. */
  pause: { params: { thread: NativeThread.nullable() }, result: NativeThread },
  /** Gives up on a step or a pause that has not ended yet. */
  cancel_step: { params: { thread: NativeThread }, result: None },
  /** Lets every held thread go, and holds no more, because the service is being stopped. */
  drain: { params: {}, result: None },
  /** With `until`, a step over passes the lines before that one. */
  resume: { params: { stop: Int, how: Resumption, into_libraries: Bool, until: Int.nullable() }, result: None },
  /** Lists a value's children if there is a `ref`, and otherwise the scope. */
  variables: {
    params: {
      stop: Int,
      frame: Int,
      scope: z.enum(["locals", "globals"]),
      ref: Int.nullable(),
      start: Int,
      count: Int,
      masked: Bool,
    },
    result: RawPage,
  },
  /** The outcome follows as an `evaluated` event with the same ticket. */
  evaluate: {
    params: { stop: Int, ticket: Int, frame: Int, expression: Text, timeout: Float, masked: Bool },
    result: None,
  },
  /** The names that the last word of `text` may be the start of. */
  complete: { params: { stop: Int, frame: Int, text: Text }, result: Texts },
} satisfies MethodTable;

/** These work once `start_patch` has. */
const PATCH_METHODS = {
  /** Checks the whole patch, and runs its new statements. The service runs as before. */
  prepare_patch: { params: { files: z.array(PatchFile) }, result: PreparedPatch },
  /** Puts the prepared patch in the place of the live one. */
  commit_patch: { params: {}, result: None },
  discard_patch: { params: {}, result: None },
} satisfies MethodTable;

/** Each group is one type on the Python side. */
export const METHOD_GROUPS = {
  AgentMethods: AGENT_METHODS,
  StartupMethods: STARTUP_METHODS,
  DebuggerMethods: DEBUGGER_METHODS,
  PatchMethods: PATCH_METHODS,
};

export const METHODS = { ...AGENT_METHODS, ...STARTUP_METHODS, ...DEBUGGER_METHODS, ...PATCH_METHODS };
export type AgentMethod = keyof typeof METHODS;
export type AgentParams<Method extends AgentMethod> = ParamsOf<(typeof METHODS)[Method]>;
export type AgentResult<Method extends AgentMethod> = ResultOf<(typeof METHODS)[Method]>;
