import type { OutputEntry } from "../../debugger/output.js";
import type { Session } from "../../debugger/session.js";
import type { Stop } from "../../debugger/shapes.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import { escapedJson } from "../../escaping.js";
import { removeBreakpoint } from "../../operations/remove-breakpoint.js";
import { waitForStop } from "../../operations/wait-for-stop.js";
import { failureOf } from "../../toolkit/result.js";
import { printable } from "../printable.js";
import type { Shell } from "../shell.js";
import { colours } from "../terminal.js";
import { expanded } from "./commands/aliases.js";
import { showDisplays } from "./commands/displays.js";
import { parseLine } from "./commands/index.js";
import { completionsOf } from "./completion.js";
import { Input } from "./input.js";
import { arrivalText, Prompt } from "./prompt.js";

/**
 * The debugger prompt, on the shell's one session. Stops and notes are shown as they come. A piped command that
 * needs a stop waits for one, and with no standard input at all the first stop is shown and the prompt ends.
 */
export async function runPrompt(shell: Shell, alreadyShown?: Stop | null): Promise<void> {
  const { session } = shell.toolkit.sessions.require({});
  const prompt = new Prompt(shell, session, process.stdin.isTTY !== true);
  const input = new Input(
    shell,
    (line) => completionsOf(prompt, line),
    () => session.stops.changes.changed(),
  );
  const program = session.source.program;
  prompt.moveTo(alreadyShown);
  let hasStopped = prompt.stop !== undefined;
  let repeatable = "";
  /** A logpoint's lines do not extend a wait for a stop. */
  let waitingSince: number | undefined;
  const waited = () => {
    waitingSince ??= performance.now();
    return (performance.now() - waitingSince) / 1000;
  };
  let lastLogged = session.output.last;
  const pending = () => (prompt.queued.length > 0 ? prompt.queued : input.entries.ready);
  const logged = () => session.output.since(lastLogged).filter(({ stream }) => stream === "logpoint");

  const awaitsStop = () => {
    const [line] = pending();
    const waitsWithNoLine = (input.isAbsent && !hasStopped) || (program !== undefined && input.hasEnded);
    const wanted =
      line === undefined ? waitsWithNoLine : parseLine(expanded(prompt, line) || repeatable).command.needsStop;
    const isArmed =
      session.breakpoints.list().some(({ verified, disabled }) => verified && !disabled) ||
      session.stops.expected.length > 0;
    const canCome = program ? session.exitCode === undefined : isArmed;
    return !input.isTyped && !prompt.stop && wanted === true && canCome;
  };
  const hasNews = () =>
    session.notes.hasAny || (prompt.stop ? !isHeld(session, prompt) : session.stops.held.length > 0);
  const nextEvent = () => {
    if (hasNews()) return "news";
    const own = awaitsStop() ? undefined : pending().length > 0 ? "line" : input.hasEnded ? "end" : undefined;
    return own ?? (logged().length > 0 ? "logged" : undefined);
  };

  try {
    while (!prompt.hasQuit) {
      input.prompt(
        prompt.stop
          ? `${colours.bold("(podbreak)")} `
          : `${colours.dim(session.exitCode === undefined ? "(running)" : "(exited)")} `,
      );
      const timeout = prompt.stop || input.isTyped ? undefined : shell.flags.timeout;
      const event = await session.wait(nextEvent, (timeout ?? Infinity) - waited(), shell.signal);
      if (event !== "logged") waitingSince = undefined;
      if (event === undefined || (event === "logged" && awaitsStop() && waited() > (timeout ?? Infinity)))
        throw await noStop(session, shell);
      for (const entry of logged()) showLogged(prompt, entry);
      lastLogged = session.output.last;
      if (event === "end") break;
      const earlier = prompt.stop?.frames[0]?.id;
      if (event === "news") {
        await catchUp(session, prompt);
      } else if (event === "line") {
        const line = expanded(prompt, pending().shift() ?? "") || repeatable;
        repeatable = parseLine(line).command.repeats ? (line.split(" ", 1)[0] ?? "") : "";
        if (line) await runLine(prompt, line);
      }
      if (prompt.stop && prompt.stop.frames[0]?.id !== earlier) await onArrival(prompt);
      hasStopped ||= prompt.stop !== undefined;
      await dropTemporary(session, prompt);
    }
  } finally {
    input.close();
    await shell.toolkit.sessions.closeAll();
    if (!program) shell.terminal.aside("Detached.");
  }
}

function isHeld(session: Session, { stop }: Prompt): boolean {
  return session.stops.held.some(({ focusFrame }) => focusFrame === stop?.frames[0]?.id);
}

async function catchUp(session: Session, prompt: Prompt): Promise<void> {
  if (!isHeld(session, prompt)) prompt.moveTo(undefined);
  if (!prompt.stop && session.stops.held.length > 0) {
    prompt.moveTo((await prompt.call(waitForStop, { timeout_s: 0 }, arrivalText))?.stop);
  }
  for (const note of session.notes.take()) prompt.shell.terminal.note(prompt.shell.safe(note));
}

async function onArrival(prompt: Prompt): Promise<void> {
  await showDisplays(prompt);
  const hit = prompt.session.stops.held.find(({ id }) => id === prompt.stop?.thread_id)?.event.breakpoints ?? [];
  prompt.queued.push(...hit.flatMap((id) => prompt.onStop.get(id) ?? []));
}

function showLogged({ shell }: Prompt, entry: OutputEntry): void {
  const masked = shell.toolkit.mask(entry);
  const safe = printable(masked);
  if (shell.flags.output === "json") shell.terminal.print(escapedJson(masked));
  else if (shell.isStructured) shell.terminal.aside(safe.text);
  else shell.terminal.print(`${colours.dim(`[${safe.instance}, pid ${safe.pid}]`)} ${safe.text}`);
}

async function runLine(prompt: Prompt, line: string): Promise<void> {
  const { command, argument } = parseLine(line);
  try {
    await command.run(prompt, argument);
  } catch (error) {
    await prompt.show({ ok: false, error: failureOf(toPodbreakError(error)), notes: [] }, () => "");
  }
}

async function dropTemporary(session: Session, prompt: Prompt): Promise<void> {
  for (const { id, hits } of session.breakpoints.list()) {
    if (hits > 0 && prompt.temporary.delete(id)) await prompt.call(removeBreakpoint, { breakpoint_id: id });
  }
}

async function noStop(session: Session, shell: Shell): Promise<PodbreakError> {
  const reasons = await session.whyNoStop(shell.signal);
  return new PodbreakError("TIMEOUT", `No thread stopped in ${shell.flags.timeout} s. ${reasons.join(" ")}`, {
    hint: "Send a request that reaches a breakpoint, or allow more time with --timeout.",
  });
}
