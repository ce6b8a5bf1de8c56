import type { Breakpoint } from "../../../debugger/shapes.js";
import { type Location, parseLocation } from "../../../inspect/source/location.js";
import { listBreakpoints } from "../../../operations/list-breakpoints.js";
import { removeBreakpoint } from "../../../operations/remove-breakpoint.js";
import { setBreakpoint } from "../../../operations/set-breakpoint.js";
import { plural } from "../../../spelling.js";
import { breakpointText } from "../../text/breakpoint.js";
import { misuse, type Prompt, type PromptCommand } from "../prompt.js";

/** A bare number is a line of the file that the user is in. */
function locationAt(prompt: Prompt, text: string): Location {
  return /^\d+$/.test(text) && prompt.frame ? { file: prompt.frame.file, line: Number(text) } : parseLocation(text);
}

/** Reads `LOCATION[, REST]`. A comma in quotes is part of the location. */
function split(prompt: Prompt, argument: string): { location: Location; rest: string | undefined } {
  const [, place = "", rest] = /^((?:"[^"]*"|'[^']*'|[^,])*)(?:,(.*))?$/s.exec(argument) ?? [];
  return { location: locationAt(prompt, place.trim()), rest: rest?.trim() };
}

async function set(prompt: Prompt, argument: string): Promise<string | undefined> {
  const { location, rest: condition } = split(prompt, argument);
  return (await prompt.call(setBreakpoint, { ...location, condition }, breakpointText))?.id;
}

function numbered({ session }: Prompt, id: string | undefined): Breakpoint {
  const found = session.breakpoints.list().find((each) => each.id === id);
  if (found) return found;
  throw misuse(id ? `There is no breakpoint ${id}.` : "No breakpoint's number was given.", "`break` lists them.");
}

/**
 * The changed breakpoint replaces the old one, under a new number. It keeps its commands, a `tbreak` stays one, and a
 * disabled one stays disabled.
 */
async function change(
  prompt: Prompt,
  number: string | undefined,
  changes: { condition?: string; hit_condition?: string },
) {
  const { id, exception, file, line, condition, hit_condition, log_message, disabled } = numbered(prompt, number);
  const place = exception ? { exception } : { file, line };
  const input = { ...place, condition: condition ?? undefined, hit_condition, log_message, disabled, ...changes };
  const changed = await prompt.call(setBreakpoint, input, breakpointText);
  if (!changed) return;
  const lines = prompt.onStop.get(id);
  if (lines) prompt.onStop.set(changed.id, lines);
  if (prompt.temporary.delete(id)) prompt.temporary.add(changed.id);
}

function enabling(name: "enable" | "disable", summary: string): PromptCommand {
  return {
    names: [name],
    usage: "NUMBER...",
    summary,
    isPythonWhen: "alone or before an operator",
    async run(prompt, argument) {
      for (const { id } of argument.split(/\s+/).map((each) => numbered(prompt, each))) {
        await prompt.session.breakpoints.setEnabled(id, name === "enable");
        prompt.say(prompt.shell.safe(breakpointText(numbered(prompt, id))));
      }
    },
  };
}

export const breakpoints: PromptCommand[] = [
  {
    names: ["break", "b"],
    usage: "[LOCATION[, CONDITION]]",
    summary: "set a breakpoint, or list them",
    calls: [setBreakpoint, listBreakpoints],
    run: (prompt, argument) =>
      argument
        ? set(prompt, argument)
        : prompt.call(
            listBreakpoints,
            {},
            (list) => list.breakpoints.map(breakpointText).join("\n") || "No breakpoint is set.",
          ),
  },
  {
    names: ["tbreak"],
    usage: "LOCATION[, CONDITION]",
    summary: "set a breakpoint that is removed at its first hit",
    async run(prompt, argument) {
      const id = await set(prompt, argument);
      if (id) prompt.temporary.add(id);
    },
  },
  {
    names: ["catch"],
    usage: "[CLASS | raised | uncaught]",
    summary: "stop on an exception; by default, one that your code does not handle",
    run: (prompt, exception) => prompt.call(setBreakpoint, { exception: exception || "user_uncaught" }, breakpointText),
  },
  {
    names: ["condition"],
    usage: "NUMBER [CONDITION]",
    summary: "change or drop a breakpoint's condition",
    async run(prompt, argument) {
      const [id, condition] = argument.split(/\s+(.*)/s);
      await change(prompt, id, { condition });
    },
  },
  {
    names: ["ignore"],
    usage: "NUMBER [COUNT]",
    summary: "let a breakpoint's next COUNT hits pass",
    isPythonWhen: "alone or before an operator",
    async run(prompt, argument) {
      const [id, count = "0"] = argument.split(/\s+/);
      await change(prompt, id, { hit_condition: count === "0" ? undefined : `>${count}` });
    },
  },
  enabling("disable", "keep those breakpoints, but stop at none of them"),
  enabling("enable", "stop at them again"),
  {
    names: ["commands"],
    usage: "NUMBER",
    summary: "run the lines that follow, up to `end`, at each stop of a breakpoint",
    isPythonWhen: "alone or before an operator",
    takesLines: true,
    async run(prompt, argument) {
      const [id, ...lines] = argument.split("\n");
      prompt.onStop.set(numbered(prompt, id?.trim()).id, lines.filter(Boolean));
    },
  },
  {
    names: ["logpoint", "log"],
    usage: "LOCATION, MESSAGE",
    summary: "print a message with {expressions} at each pass, and do not stop",
    isPythonWhen: "alone or before an operator",
    async run(prompt, argument) {
      const { location, rest: message } = split(prompt, argument);
      if (!message)
        throw misuse("A logpoint needs a message.", "Write it like `logpoint shop/cart.py:17, total is {total}`.");
      await prompt.call(setBreakpoint, { ...location, log_message: message }, breakpointText);
    },
  },
  {
    names: ["clear", "cl"],
    usage: "[NUMBER... | LOCATION]",
    summary: "remove those breakpoints, or all",
    calls: [removeBreakpoint],
    async run(prompt, argument) {
      const byId = /^[\d ]+$/.test(argument) && argument.split(/ +/).map((id) => ({ breakpoint_id: id }));
      for (const which of byId || [argument ? parseLocation(argument) : { all: true }]) {
        await prompt.call(removeBreakpoint, which, ({ removed }) => `Removed ${plural(removed.length, "breakpoint")}.`);
      }
    },
  },
];
