import type { LaunchSettings } from "../../agent/protocol.js";
import { PodbreakError } from "../../errors.js";
import { Changes } from "../../waiting.js";
import { ChildTally, MAX_CHILDREN } from "../child-tally.js";
import type { Debuggee } from "../debuggee.js";
import { StartupSocket } from "../startup-socket.js";
import { MAX_OUTPUT_CHARS, type WorkerObserver } from "../worker-source.js";
import type { Invocation } from "./invocation.js";
import { ProcessSupervisor } from "./process-supervisor.js";
import type { Program } from "./program.js";
import type { LaunchSite } from "./site.js";

const QUOTED_LINES = 10;

export interface RunOptions {
  stopOnEntry: boolean;
  /** At a failing test, and before a server exits for an error that it has logged. */
  stopAtFailure: boolean;
  children: boolean;
}

/** A program that is ready to be started, once. */
export interface PreparedProgram {
  program: Program;
  site: LaunchSite;
  invocation: Invocation;
}

/** One run of a program. It owns the site. */
export class Run {
  exitCode: number | undefined;
  private lastLines: string[] = [];
  private readonly changes = new Changes();
  private readonly closing = new AbortController();
  private socket: StartupSocket | undefined;
  private supervisor: ProcessSupervisor | undefined;
  private first: Debuggee | undefined;
  private failure: unknown;
  private isReleased = false;

  constructor(
    readonly prepared: PreparedProgram,
    private readonly options: RunOptions,
    private readonly observer: WorkerObserver,
  ) {}

  get debuggees(): Debuggee[] {
    return this.socket?.debuggees ?? [];
  }

  /** Returns once the first Python process is attached. It runs none of the program before `release`. */
  async start(signal: AbortSignal): Promise<void> {
    const { program, site, invocation } = this.prepared;
    const { relay, name: instance } = site;
    const { command, cwd, sources } = invocation;
    const observer: WorkerObserver = {
      note: this.observer.note,
      onAttach: async (debuggee, signal) => {
        await this.observer.onAttach(debuggee, signal);
        if (this.options.children) await this.socket?.followChildrenOf(debuggee, signal);
      },
    };
    const launch = {
      settingsFor: (debuggee: Debuggee) => this.settingsFor(debuggee),
      onError: (error: unknown) => this.failsLaunch(error),
    };
    const details = () => ({ sources, isLaunched: true });
    const tally = new ChildTally(instance, observer.note, MAX_CHILDREN + 1); // the program is counted too
    const everyProcess = { tally, anyProgram: true, python: null, wait: null };
    this.socket = await StartupSocket.open({ relay, instance, observer, details, launch, ...everyProcess }, signal);
    this.supervisor = await ProcessSupervisor.start(
      relay,
      { command, cwd, base_env: site.own?.env ?? null, env: program.env ?? {}, stdin: program.stdin ?? "" },
      {
        line: (stream, text) => {
          if (!this.first) this.lastLines = [...this.lastLines, text.slice(0, MAX_OUTPUT_CHARS)].slice(-QUOTED_LINES);
          this.observer.onOutput?.({ stream, text, instance });
        },
        exit: (code) => this.exited(code),
      },
      signal,
    );
    await this.changes.until(() => this.first ?? this.failure ?? this.exitCode, Infinity, signal);
    if (!this.first) throw this.failure ?? this.neverAttached();
  }

  release(): void {
    this.isReleased = true;
    this.changes.changed();
  }

  async catchUpOnOutput(): Promise<void> {
    await this.supervisor?.catchUp();
  }

  /** The program is killed first, so that a stopped thread does not run on. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.supervisor?.end();
    await this.socket?.close();
    await this.prepared.site.relay.close();
  }

  /** Holds each process until `release`. */
  private async settingsFor(debuggee: Debuggee): Promise<LaunchSettings> {
    this.first ??= debuggee;
    this.changes.changed();
    await this.changes.until(() => this.isReleased || undefined, Infinity, this.closing.signal);
    const { kind } = this.prepared.program;
    // Which process of a container's command runs the application is not known.
    const isProgram = debuggee === this.first || kind === "command";
    return {
      kind: isProgram ? kind : "child",
      stop_on_entry: isProgram && this.options.stopOnEntry,
      stop_at_failure: this.options.stopAtFailure,
    };
  }

  /** An error in attaching to the first process fails the launch. A later process just runs undebugged. */
  private failsLaunch(error: unknown): boolean {
    if (!this.first) this.failure ??= error;
    this.changes.changed();
    return !this.first || this.closing.signal.aborted;
  }

  private exited(code: number): void {
    this.exitCode = code;
    this.changes.changed();
    if (this.closing.signal.aborted || !this.isReleased) return;
    const { relay, name } = this.prepared.site;
    this.observer.onProgramChange?.(
      relay.link.isOpen
        ? `The program exited with code ${code}.`
        : `The program ended, as the stream to ${name} broke.`,
    );
  }

  private neverAttached(): PodbreakError {
    const [name] = this.prepared.invocation.command;
    return new PodbreakError(
      "NO_PYTHON",
      [`${name} exited with code ${this.exitCode} before any Python could be debugged.`, ...this.lastLines].join("\n"),
      {
        hint: "It must start CPython 3.9 or later, without -I, -E or -S, and must not overwrite PYTHONPATH on the way.",
        details: { exit_code: this.exitCode },
      },
    );
  }
}
