import type { Breakpoint } from "../../../debugger/shapes.js";
import { type Location, parseLocation } from "../../../inspect/source/location.js";
import { listBreakpoints } from "../../../operations/list-breakpoints.js";
import { removeBreakpoint } from "../../../operations/remove-breakpoint.js";
import { setBreakpoint } from "../../../operations/set-breakpoint.js";
import { placeText } from "../../text/capture.js";
import { plural } from "../../text/layout.js";
import type { Prompt, PromptCommand } from "../prompt.js";

export function breakpointText(breakpoint: Breakpoint): string {
  const { id, exception, condition, hits, dropped, switched_off } = breakpoint;
  const where = exception ? `on ${exception}` : `at ${placeText(breakpoint)}`;
  const facts = [
    hits > 0 && plural(hits, "hit"),
    dropped && `${plural(dropped, "line")} dropped`,
    switched_off && `switched off: ${switched_off}`,
  ].filter(Boolean);
  return `Breakpoint ${id} ${where}${condition ? ` if ${condition}` : ""}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}`;
}

/** A bare number is a line of the file that the user is in. */
function locationAt(prompt: Prompt, text: string): Location {
  return /^\d+$/.test(text) && prompt.frame ? { file: prompt.frame.file, line: Number(text) } : parseLocation(text);
}

async function set(prompt: Prompt, argument: string): Promise<string | undefined> {
  const [, place = "", condition] = /^((?:"[^"]*"|'[^']*'|[^,])*)(?:,(.*))?$/s.exec(argument) ?? [];
  return (
    await prompt.call(
      setBreakpoint,
      { ...locationAt(prompt, place.trim()), condition: condition?.trim() },
      breakpointText,
    )
  )?.id;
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
      const list = await prompt.call(listBreakpoints, {});
      const old = list?.breakpoints.find((each) => each.id === id);
      if (old)
        await prompt.call(
          setBreakpoint,
          { ...(old.exception ? { exception: old.exception } : { file: old.file, line: old.line }), condition },
          breakpointText,
        );
      else prompt.say(`There is no breakpoint ${id}.`);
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
