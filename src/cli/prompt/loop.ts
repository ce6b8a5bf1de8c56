import type { Session } from "../../debugger/session.js";
import type { Stop } from "../../debugger/shapes.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import { removeBreakpoint } from "../../operations/remove-breakpoint.js";
import { waitForStop } from "../../operations/wait-for-stop.js";
import { failureOf } from "../../toolkit/result.js";
import { printable } from "../printable.js";
import type { Shell } from "../shell.js";
import { colours } from "../terminal.js";
import { parseLine } from "./commands/index.js";
import { Input } from "./input.js";
import { arrivalText, Prompt } from "./prompt.js";

/**
 * The debugger prompt, on the shell's one session. Stops and notes are shown as they come. A piped command that
 * needs a stop waits for one, and with no standard input at all the first stop is shown and the prompt ends.
 */
export async function runPrompt(shell: Shell, alreadyShown?: Stop | null): Promise<void> {
  const { session } = shell.toolkit.sessions.require({});
  const prompt = new Prompt(shell);
  const input = new Input(shell, () => session.stops.changes.changed());
  const program = session.source.program;
  prompt.moveTo(alreadyShown);
  let hasStopped = prompt.stop !== undefined;
  let repeatable = "";

  const awaitsStop = () => {
    const [line] = input.lines;
    const lingers = (input.isAbsent && !hasStopped) || (program !== undefined && input.hasEnded);
    const wanted = line === undefined ? lingers : parseLine(line || repeatable).command.needsStop;
    const isArmed = session.breakpoints.list().some(({ verified }) => verified) || session.stops.expected.length > 0;
    const canCome = program ? session.exitCode === undefined : isArmed;
    return !input.isTyped && !prompt.stop && wanted === true && canCome;
  };
  const hasNews = () =>
    session.notes.hasAny || (prompt.stop ? !isHeld(session, prompt) : session.stops.held.length > 0);
  const nextEvent = () => {
    if (hasNews()) return "news";
    if (awaitsStop()) return undefined;
    return input.lines.length > 0 ? "line" : input.hasEnded ? "end" : undefined;
  };

  try {
    while (!prompt.hasQuit) {
      input.prompt(
        prompt.stop
          ? `${colours.bold("(podbreak)")} `
          : `${colours.dim(session.exitCode === undefined ? "(running)" : "(exited)")} `,
      );
      const patience = prompt.stop || input.isTyped ? undefined : shell.flags.timeout;
      const event = await session.wait(nextEvent, patience ?? Infinity, shell.signal);
      if (event === undefined) throw await noStop(session, shell);
      if (event === "end") break;
      if (event === "news") {
        await catchUp(session, prompt);
      } else {
        const line = input.lines.shift() || repeatable;
        repeatable = parseLine(line).command.repeats ? (line.split(" ", 1)[0] ?? "") : "";
        if (line) await obey(prompt, line);
      }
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
  for (const note of session.notes.take()) prompt.shell.terminal.note(printable(prompt.shell.toolkit.mask(note)));
}

async function obey(prompt: Prompt, line: string): Promise<void> {
  const { command, argument } = parseLine(line);
  try {
    await command.run(prompt, argument);
  } catch (error) {
    await prompt.shell.print({ ok: false, error: failureOf(toPodbreakError(error)), notes: [] }, () => "", true);
  }
}

async function dropTemporary(session: Session, prompt: Prompt): Promise<void> {
  for (const { id, hits } of session.breakpoints.list()) {
    if (hits > 0 && prompt.temporary.delete(id)) await prompt.call(removeBreakpoint, { breakpoint_id: id });
  }
}

async function noStop(session: Session, shell: Shell): Promise<PodbreakError> {
  const reasons = await session.breakpoints.whyNotHit(shell.signal);
  return new PodbreakError("TIMEOUT", `No thread stopped in ${shell.flags.timeout} s. ${reasons.join(" ")}`, {
    hint: "Send a request that reaches a breakpoint, or allow more time with --timeout.",
  });
}
