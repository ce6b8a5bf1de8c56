import { PodbreakError } from "../errors.js";
import { type Beginning, Door } from "../session/door.js";
import type { Duty, Member } from "../session/member.js";
import type { Session } from "../session/session.js";
import { Changes } from "../waiting.js";
import type { Invocation } from "./invocation.js";
import type { Program } from "./program.js";
import type { Site } from "./site.js";
import { Warden } from "./warden.js";

const QUOTED_LINES = 10;

export interface Conduct {
  stopOnEntry: boolean;
  /** At a failing test, and before a server exits for an error that it has logged. */
  stopAtFailure: boolean;
  children: boolean;
}

/** A program that is ready to be started, once. */
export interface Prepared {
  program: Program;
  site: Site;
  invocation: Invocation;
}

/** One run of a program. It owns the site. */
export class Run {
  exitCode: number | undefined;
  /** The output buffer's cursor when it started. */
  readonly outputFrom: number;
  private readonly changes = new Changes();
  private readonly closing = new AbortController();
  private door: Door | undefined;
  private warden: Warden | undefined;
  private first: Member | undefined;
  private failure: unknown;
  private isReleased = false;

  constructor(
    readonly prepared: Prepared,
    private readonly conduct: Conduct,
    private readonly duty: Duty,
    private readonly session: Session,
  ) {
    this.outputFrom = session.output.last;
  }

  get members(): Member[] {
    return this.door?.members ?? [];
  }

  /** Returns once its first Python has the session's breakpoints. That runs nothing before `release`. */
  async start(signal: AbortSignal): Promise<void> {
    const { program, site, invocation } = this.prepared;
    const { relay, name: instance } = site;
    const { command, cwd, sources } = invocation;
    const launch = { begin: (member: Member) => this.begin(member), absorbs: (error: unknown) => this.absorbs(error) };
    const describe = () => ({ sources, hasOwnOutput: true });
    const { children } = this.conduct;
    this.door = await Door.open({ relay, instance, duty: this.duty, children, describe, launch }, signal);
    this.warden = await Warden.start(
      relay,
      { command, cwd, base_env: site.own?.env, env: program.env, stdin: program.stdin },
      {
        line: (stream, text) => this.session.output.add({ stream, text, instance }),
        exit: (code) => this.exited(code),
      },
      signal,
    );
    await this.changes.until(() => this.first ?? this.failure ?? this.exitCode, Infinity, signal);
    if (!this.first) throw this.failure ?? this.neverJoined();
  }

  release(): void {
    this.isReleased = true;
    this.changes.changed();
  }

  async catchUpOnOutput(): Promise<void> {
    await this.warden?.catchUp();
  }

  /** The program is killed first, so that a stopped thread does not run on. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.warden?.end();
    await this.door?.close();
    await this.prepared.site.relay.close();
  }

  private async begin(member: Member): Promise<Beginning> {
    this.first ??= member;
    this.changes.changed();
    await this.changes.until(() => this.isReleased || undefined, Infinity, this.closing.signal);
    const { kind } = this.prepared.program;
    // Which process of a container's command runs the application is not known.
    const isProgram = member === this.first || kind === "command";
    return {
      kind: isProgram ? kind : "child",
      stop_on_entry: isProgram && this.conduct.stopOnEntry,
      stop_at_failure: this.conduct.stopAtFailure,
    };
  }

  private async absorbs(error: unknown): Promise<boolean> {
    if (!this.first) this.failure ??= error;
    this.changes.changed();
    return !this.first || this.closing.signal.aborted;
  }

  private exited(code: number): void {
    this.exitCode = code;
    this.changes.changed();
    if (this.closing.signal.aborted || !this.isReleased) return;
    const { relay, name } = this.prepared.site;
    this.session.notes.announce(
      relay.link.isOpen
        ? `The program exited with code ${code}.`
        : `The program ended, as the stream to ${name} broke.`,
    );
  }

  private neverJoined(): PodbreakError {
    const output = this.session.output
      .since(this.outputFrom)
      .slice(-QUOTED_LINES)
      .map(({ text }) => text);
    const [name] = this.prepared.invocation.command;
    return new PodbreakError(
      "NO_PYTHON",
      [`${name} exited with code ${this.exitCode} before any Python could be debugged.`, ...output].join("\n"),
      {
        hint: "It must start CPython 3.9 or later, without -I, -E or -S, and must not overwrite PYTHONPATH on the way.",
        details: { exit_code: this.exitCode },
      },
    );
  }
}
