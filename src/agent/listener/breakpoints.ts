import { posix } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { BreakpointBinding, ExceptionBreakpoint, LineBreakpoint, RawFrame } from "../protocol.js";
import type { DebugpyClient } from "./client.js";

export interface Logged {
  breakpoint: string;
  text: string;
}

const Bound = z.object({
  breakpoints: z.array(z.object({ verified: z.boolean(), line: z.int().nullish(), message: z.string().nullish() })),
});
const Result = z.object({ result: z.string() });

const BREAK_MODES = new Map([
  ["raised", "always"],
  ["uncaught", "unhandled"],
  ["user_uncaught", "userUnhandled"],
]);
/** debugpy sends a logpoint's text as plain output, so the text says whose it is. */
const LOG_MARK = /^podbreak logpoint (\d+): (.*?)\n?$/s;
/** debugpy evaluates an exception's name. */
const CLASS_NAME = /^[\p{L}_][\p{L}\p{N}_.]*$/u;

/** A session's breakpoints in one debugpy, which keeps one breakpoint to a line and replaces them a file at a time. */
export class ListenerBreakpoints {
  private lines: LineBreakpoint[] = [];
  private exceptions: ExceptionBreakpoint[] = [];

  constructor(private readonly client: DebugpyClient) {}

  /** Takes the whole set, and answers as the agent does. */
  async replace(wanted: (LineBreakpoint | ExceptionBreakpoint)[]): Promise<BreakpointBinding[]> {
    const lines = wanted.filter((each) => "file" in each);
    const files = new Set([...this.lines, ...lines].map(({ file }) => file));
    // A hit can come before the answer.
    this.lines = [...this.lines, ...lines.filter(({ id }) => !this.lines.some((known) => known.id === id))];
    const set = (file: string) =>
      this.setFile(
        file,
        lines.filter((each) => each.file === file),
      );
    const results = (await Promise.all([...files].map(set))).flat();
    this.lines = results.flatMap(({ breakpoint, line }) => (line ? [{ ...breakpoint, line }] : []));
    await this.setExceptions(
      wanted.filter((each) => "exception" in each).filter(({ exception }) => CLASS_NAME.test(exception)),
    );
    const onLines = results.map(({ breakpoint: { id }, line, error }) => ({ id, line, error }));
    return [...onLines, ...this.exceptions.map(({ id }) => ({ id }))];
  }

  loggedIn(output: string): Logged[] {
    const [, breakpoint, text] = LOG_MARK.exec(output) ?? [];
    return breakpoint === undefined || text === undefined ? [] : [{ breakpoint, text }];
  }

  /** Which breakpoints a thread has stopped for, and what the logpoints among them say. */
  async hitBy(reason: string, top: RawFrame, exception: string | undefined, frameId: number) {
    const candidates =
      exception === undefined ? (reason === "breakpoint" ? this.on(top) : []) : this.catching(exception);
    const isDecided = exception === undefined && candidates.length === 1;
    const hit = { breakpoints: [] as string[], logged: [] as Logged[] };
    for (const candidate of candidates) {
      const { id, condition } = candidate;
      const log_message = "log_message" in candidate && candidate.log_message;
      if (condition && !isDecided && (await this.evaluate(`not ${grouped(condition)}`, frameId)) !== "False") continue;
      if (!log_message) hit.breakpoints.push(id);
      else hit.logged.push({ breakpoint: id, text: await this.evaluate(`f${JSON.stringify(log_message)}`, frameId) });
    }
    return hit;
  }

  private on(top: RawFrame): LineBreakpoint[] {
    const onLine = this.lines.filter(({ line }) => line === top.line);
    const exact = onLine.filter(({ file }) => file === top.file);
    // Code that was loaded through a symlink has another folder.
    return exact.length > 0 ? exact : onLine.filter(({ file }) => posix.basename(file) === posix.basename(top.file));
  }

  /** debugpy does not say which matched. If no name does, it was a base class's. */
  private catching(type: string): ExceptionBreakpoint[] {
    const short = (name: string) => name.split(".").at(-1);
    const sure = this.exceptions.filter(
      ({ exception }) => BREAK_MODES.has(exception) || short(exception) === short(type),
    );
    return sure.length > 0 ? sure : this.exceptions;
  }

  private async evaluate(expression: string, frameId: number): Promise<string> {
    const question = { frameId, expression, context: "watch", format: { rawString: true } };
    return Result.safeParse((await this.client.request("evaluate", question)).body).data?.result ?? "";
  }

  private async setFile(file: string, wanted: LineBreakpoint[]) {
    const lines = [...new Set(wanted.map(({ line }) => line))];
    const breakpoints = lines.map((line) => {
      const here = wanted.filter((each) => each.line === line);
      const conditions = here.map(({ condition }) => condition ?? "");
      const [only] = here.length === 1 ? here : [];
      return {
        line,
        condition: conditions.includes("") ? undefined : conditions.map(grouped).join(" or "),
        logMessage: only?.log_message ? `podbreak logpoint ${only.id}: ${only.log_message}` : undefined,
      };
    });
    const source = { path: this.client.paths.outgoing(file) };
    const answer = await this.client.ask("setBreakpoints", { source, breakpoints }, Bound);
    return wanted.map((breakpoint) => {
      const bound = answer.breakpoints[lines.indexOf(breakpoint.line)];
      if (bound?.verified) return { breakpoint, line: bound.line ?? breakpoint.line };
      const message = `debugpy did not take ${file}:${breakpoint.line}. ${bound?.message?.split("\n")[0] ?? ""}`.trim();
      return {
        breakpoint,
        error: new PodbreakError("SOURCE_NOT_MAPPED", message, { hint: "Check the path mappings." }),
      };
    });
  }

  private async setExceptions(wanted: ExceptionBreakpoint[]): Promise<void> {
    if (wanted.length + this.exceptions.length === 0) return;
    this.exceptions = wanted;
    const exceptionOptions = wanted.map(({ exception }) => ({
      path: [{ names: ["Python Exceptions"] }, ...(BREAK_MODES.has(exception) ? [] : [{ names: [exception] }])],
      breakMode: BREAK_MODES.get(exception) ?? "always",
    }));
    await this.client.ask("setExceptionBreakpoints", { filters: [], exceptionOptions }, z.unknown());
  }
}

/** The line break ends any comment in it. */
const grouped = (condition: string) => `(${condition}\n)`;
