import type { Duplex, Readable, Writable } from "node:stream";

/** One container, one container of a pod, or one local process tree. */
export interface Instance {
  /** Differs after a restart, when every process is new. */
  readonly id: string;
  readonly name: string;
  readonly state: "running" | "paused" | "pending" | "crashing" | "stopped";
  /** The state in the runtime's words, such as `Exited (1)` or `CrashLoopBackOff`. */
  readonly status: string;
  readonly config: InstanceConfig;
  /** Remarks for the user on how this instance was chosen. */
  readonly notes: readonly string[];
  /** True if `exec` starts a child of podbreak, which is outside the instance and its cgroups. */
  readonly execsOutside?: boolean;
  /** True if a restart begins a new log, so that a crash shows only in the previous one. */
  readonly restartsLog?: boolean;
  /** True if a helper container cannot be removed again. */
  readonly helperStays?: boolean;
  /** True if a helper container counts against the instance's memory limit. */
  readonly helperSharesLimit?: boolean;
  /** A sentence on how to let it run again, if it can be paused. */
  readonly howToUnpause?: string;

  /** Stdout and stderr, oldest first. */
  logs(options: LogOptions, signal: AbortSignal): AsyncIterable<LogLine>;
  /** Starts a program in the instance, with no shell and no TTY. The signal covers the start only. */
  exec(command: readonly string[], signal: AbortSignal): Promise<ExecStream>;
  /**
   * Starts a program as root with `SYS_PTRACE`, in a container from the instance's own image that shares its PID
   * namespace. `command[0]` is the path of a Python interpreter in that image.
   */
  startHelper?(command: readonly string[], signal: AbortSignal): Promise<ExecStream>;
  /** Why `startHelper` would be refused, found without starting one; undefined if it would be accepted. */
  helperRefusal?(signal: AbortSignal): Promise<string | undefined>;
  /**
   * Starts a program in a throwaway copy of the instance, which need not be running. The copy gets no traffic, and goes
   * when the stream does. `command[0]` is a Python interpreter; undefined means that the image has none by that name.
   */
  startCopy?(command: readonly string[], signal: AbortSignal): Promise<Copy | undefined>;
  /** Removes the instance's helper containers that no session is using. */
  sweepHelpers?(signal: AbortSignal): Promise<SweptContainers>;
  /**
   * Resolves once the runtime has begun to stop this run of the instance, even if it began before the call, or once
   * the run is found to be gone. Rejects when the signal aborts or the runtime cannot be watched. Once settled it holds
   * nothing open.
   *
   * Docker tells at once of the stop signal or SIGTERM. Podman is asked twice a second, and shows `stop` and `restart`
   * but not `kill`. Kubernetes is asked once a second, and shows a pod's deletion but not the restart of a container.
   */
  whenStopping?(signal: AbortSignal): Promise<void>;
  /** The command lines of the instance's processes, where the runtime can see them from outside. */
  commandLines?(signal: AbortSignal): Promise<string[]>;
  /** Connects to a TCP port on the instance's loopback, where the runtime can do that without an exec. */
  dial?(port: number, signal: AbortSignal): Promise<Duplex>;
}

/** The containers that a clean-up removed, and those that it had to leave. Each is named in a sentence. */
export interface SweptContainers {
  removed: string[];
  remaining: string[];
}

/** A cgroup limit that podbreak's own processes count against. */
export type Limit = "memory" | "pids";

/** A throwaway container, in which the original's command has yet to run. */
export interface Copy {
  name: string;
  stream: ExecStream;
  /** How to run the original's command. If `env` is unset, the copy's own environment is the right one. */
  own: { command: readonly string[]; cwd: string; env?: Record<string, string> };
}

/** What the runtime knows of an instance without entering it. */
export interface InstanceConfig {
  image: string;
  /** Entry point and arguments; empty where the runtime cannot tell. */
  command: readonly string[];
  workingDir?: string;
  env: Readonly<Record<string, string>>;
  /** Bind mounts of this machine's folders. */
  mounts: readonly { local: string; remote: string }[];
  /** The folder on this machine that the image was built from. */
  buildContext?: string;
  ports: readonly { container: number; published?: number }[];
  probes: readonly HealthProbe[];
  /** The limits that the runtime is known to have set. Others may apply from above. */
  limits?: readonly Limit[];
  /** Only this process and its descendants belong to the instance. Unset, all visible processes do. */
  rootPid?: number;
  /** Whether PID 1 is the instance's own process. In a shared PID namespace it is not; unset, it is not known to be. */
  ownsPid1?: boolean;
}

/** A periodic check that a pause can make fail. Only a liveness probe restarts the container. */
export interface HealthProbe {
  kind: "liveness" | "readiness" | "healthcheck";
  /** A `tcp` probe is answered by the kernel, so no pause affects it. */
  handler: "http" | "grpc" | "tcp" | "exec";
  periodS: number;
  timeoutS: number;
  failureThreshold: number;
}

export interface LogOptions {
  tail?: number;
  since?: Date;
  follow?: boolean;
  /** The run before the last restart. */
  previous?: boolean;
  /** While following: takes a sentence for the user when the log cannot be read, can be again, or has a gap. */
  onTrouble?(text: string): void;
}

export interface LogLine {
  /** RFC 3339 in UTC with nine decimals, so that text order is time order. Absent where the runtime keeps none. */
  time?: string;
  /** One whole line, without its line end. */
  text: string;
  /** A followed stream ended before this line did. */
  mayBeCut?: true;
}

/** A running program. Never end `stdin` while output is awaited: both client libraries then lose output. */
export interface ExecStream {
  readonly stdin: Writable;
  /** Ends when the program exits or the connection is lost. It emits no `error`. */
  readonly stdout: Readable;
  /** The limits under which the runtime found room for a relay before it started the program. */
  readonly roomFound?: readonly Limit[];
  /** A remark for the user on the container that was made for the program. */
  readonly note?: string;
  /** The last few KiB of stderr, with the runtime's own complaint if the program could not be started. */
  diagnostics(): string;
  /** Once stdout has ended: why the instance could not run any program, where the runtime says so only then. */
  failure?(): Error | undefined;
  /** Hangs up, which the program sees as the end of its input, and releases everything on this side. */
  close(): Promise<void>;
}
