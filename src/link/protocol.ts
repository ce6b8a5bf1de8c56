/** What the relay takes and sends. `npm run protocol` writes `src/python/podbreak_relay/protocol.pyi` from this. */
import * as z from "zod";
import {
  Bool,
  Float,
  Int,
  type MethodTable,
  None,
  type ParamsOf,
  type ResultOf,
  Text,
  TextMap,
  Texts,
} from "./methods.js";

export const RawProcess = z.object({
  pid: Int,
  ppid: Int,
  uid: Int,
  /** In clock ticks since boot. With the pid, it identifies the process even after the pid is used again. */
  started: Int,
  name: Text,
  argv: Texts,
  /** Signal numbers. */
  catches: z.array(Int),
  ignores: z.array(Int),
  // The rest is empty if the relay may not read the process's entries in /proc.
  exe: Text,
  cwd: Text,
  libpython: Text,
  env: TextMap,
  files: Texts,
  sockets: z.array(Int),
});
export type RawProcess = z.infer<typeof RawProcess>;

export const ProcessTable = z.object({
  processes: z.array(RawProcess),
  relay: z.object({ exe: Text, version: Text, uid: Int, cwd: Text }),
});
export type ProcessTable = z.infer<typeof ProcessTable>;

export const ListeningSocket = z.object({ host: Text, port: Int, inode: Int });
export type ListeningSocket = z.infer<typeof ListeningSocket>;

export const FileHash = z.object({ real: Text, digest: Text, compiled: Bool.optional() });

/** `line` is that of its first decorator. `reads` has the variables that each line reads. The module's name is empty. */
export const CompiledFunction = z.object({ name: Text, line: Int, reads: z.record(Text, Texts) });
/** A `.pyc` file. `name` is the path that its frames give. */
export const Outline = z.object({ name: Text, functions: z.array(CompiledFunction) });

/** A starting process that has connected to the start-up socket, and waits to be accepted or rejected. */
export const Caller = z.object({ ticket: Int, pid: Int });
export type Caller = z.infer<typeof Caller>;

/** What an agent needs to send its children to the start-up socket: code for a fork, and a PYTHONPATH entry for a program. */
export const StartupHook = z.object({ payload: Text, path: Text });
export type StartupHook = z.infer<typeof StartupHook>;

export const OutputStream = z.enum(["stdout", "stderr"]);
export type OutputStream = z.infer<typeof OutputStream>;

/** A launched program's supervisor sends these on its channel, one a line. `text` is bytes, written as Latin-1. */
export const SupervisorMessage = z.discriminatedUnion("event", [
  z.object({ event: z.literal("output"), stream: OutputStream, text: Text }),
  z.object({ event: z.literal("exited"), exit_code: Int }),
  /** The answer to each byte from the host, sent after all that the program had written by then. */
  z.object({ event: z.literal("caught_up") }),
]);

/** With a pid, only that process and its descendants count. */
const root_pid = Int.nullable();
const Paths = Texts.readonly();

const PROCESS_METHODS = {
  processes: { params: { root_pid }, result: ProcessTable },
  /** Changes whenever the process table does. */
  fingerprint: { params: { root_pid }, result: Text },
  /** Those of the processes in which a patch is live. */
  patched: { params: { pids: z.array(Int) }, result: z.array(Int) },
  /** Lists the container's other relays, and ends those that are frozen. */
  sweep: { params: {}, result: z.array(z.object({ pid: Int, ended: Bool })) },
  /** The limits that may apply to the relay or to these processes, and that the cgroup files do not show. */
  unchecked_limits: { params: { pids: z.array(Int) }, result: z.array(z.enum(["memory", "pids"])) },
} satisfies MethodTable;

const FILE_METHODS = {
  site_packages: {
    params: { prefixes: Texts, version: Text },
    result: z.object({ folders: Texts, debugpy_version: Text.nullable() }),
  },
  hash: { params: { paths: Paths }, result: z.array(FileHash.nullable()) },
  outlines: { params: { paths: Paths }, result: z.array(Outline.nullable()) },
  /** The content in base64. */
  read: { params: { path: Text }, result: Text.nullable() },
  list: { params: { root: Text }, result: Texts },
  debugpy_logs: { params: { folder: Text, tail: Int }, result: z.array(z.object({ path: Text, text: Text })) },
} satisfies MethodTable;

const NETWORK_METHODS = {
  listeners: { params: {}, result: z.array(ListeningSocket) },
  dial: { params: { port: Int, channel: Int }, result: None },
} satisfies MethodTable;

const INJECTION_METHODS = {
  /** Fails as `inject` would, without touching the process. */
  check: { params: { pid: Int }, result: None },
  /** Fails unless the container can spare what one more attached child takes. */
  check_child: { params: { pid: Int, others: Int }, result: None },
  /** Starts Python source on a new thread of the process. */
  inject: { params: { pid: Int, source: Text, timeout: Float }, result: None },
  /** Gives the relay the agent, for every process that it admits or accepts from now on. */
  supply_agent: { params: { digest: Text, bundle: Text }, result: None },
  /** Opens a socket for one worker to connect to. The result is the call that completes `payload.py`. */
  invite: { params: { channel: Int }, result: Text },
  /** Waits for that worker, sends it the agent, and joins it to the channel. */
  admit: { params: { channel: Int, pid: Int, timeout: Float }, result: None },
  withdraw: { params: { channel: Int }, result: None },
  /** `invite`, `inject` and `admit` in one, for a relay that may trace the worker itself. */
  enter: { params: { channel: Int, pid: Int, payload: Text, borrow_timeout: Float, timeout: Float }, result: None },
} satisfies MethodTable;

const SPY_METHODS = {
  /** Fails unless py-spy has the permission and the room to read the process. The result names the CPU. */
  check_spy: { params: { pid: Int, is_native: Bool }, result: Text },
  /** One piece of the program, deflated and in base64. */
  load_spy: { params: { offset: Int, piece: Text }, result: None },
  /** `output` is deflated and in base64, and `remarks` are the end of whatever else it has written. */
  run_spy: {
    params: { pid: Int, arguments: Paths, is_native: Bool, timeout: Int },
    result: z.object({ output: Text, remarks: Text, cpu_seconds: Float }),
  },
} satisfies MethodTable;

const LAUNCH_METHODS = {
  /**
   * `startup` and `payload` are the texts of those files. With `python`, only that version calls. A caller waits for
   * `wait` seconds at most. If that is null, it waits for good, and the first caller is podbreak's own program.
   */
  open_startup_socket: {
    params: { startup: Text, payload: Text, digest: Text, python: Text.nullable(), wait: Float.nullable() },
    result: StartupHook,
  },
  next_caller: { params: { timeout: Float }, result: Caller.nullable() },
  /** With `others`, it first does `check_child`. */
  accept_caller: { params: { ticket: Int, channel: Int, others: Int.nullable() }, result: None },
  reject_caller: { params: { ticket: Int }, result: None },
  /** What each path is, and the relay's own interpreter. */
  locate: {
    params: { paths: Texts, cwd: Text },
    result: z.object({ paths: z.array(z.enum(["program", "file", "folder"]).nullable()), own: Text }),
  },
  /** Starts a program below a supervisor. `env` is added to `base_env`, which is the relay's own if null. */
  launch: {
    params: { channel: Int, command: Paths, cwd: Text, base_env: TextMap.nullable(), env: TextMap, stdin: Text },
    result: None,
  },
} satisfies MethodTable;

/** Each group is one type on the Python side. */
export const METHOD_GROUPS = {
  ProcessMethods: PROCESS_METHODS,
  FileMethods: FILE_METHODS,
  NetworkMethods: NETWORK_METHODS,
  InjectionMethods: INJECTION_METHODS,
  SpyMethods: SPY_METHODS,
  LaunchMethods: LAUNCH_METHODS,
};

export const RELAY_METHODS = {
  ...PROCESS_METHODS,
  ...FILE_METHODS,
  ...NETWORK_METHODS,
  ...INJECTION_METHODS,
  ...SPY_METHODS,
  ...LAUNCH_METHODS,
};
export type RelayMethod = keyof typeof RELAY_METHODS;
export type RelayParams<Method extends RelayMethod> = ParamsOf<(typeof RELAY_METHODS)[Method]>;
export type RelayResult<Method extends RelayMethod> = ResultOf<(typeof RELAY_METHODS)[Method]>;
