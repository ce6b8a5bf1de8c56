import * as z from "zod";
import type { Trigger } from "../../debugger/breakpoint.js";
import { command } from "../command.js";
import type { EditorState } from "../editor-state.js";
import { EXCEPTION_FILTERS } from "../exception-filters.js";
import type { RequestedBreakpoint } from "../own-breakpoints.js";

/** Editors send an empty field as "", as null or not at all. */
const Text = z
  .string()
  .nullish()
  .transform((text) => text || undefined);
const Options = z.object({ condition: Text, hitCondition: Text, logMessage: Text });

export const setBreakpoints = command(
  z.object({
    source: z.object({ path: z.string() }),
    breakpoints: z.array(Options.extend({ line: z.int() })).default([]),
    sourceModified: z.boolean().optional(),
  }),
  async (editor, { source: { path: file }, breakpoints, sourceModified }) => {
    // After an edit, the same line number may stand for another statement.
    if (sourceModified) await editor.breakpoints.replace(`file ${file}`, []);
    const requested = breakpoints.map(({ line, ...options }) => breakpointFor(editor, { file, line }, options));
    return { breakpoints: await editor.breakpoints.replace(`file ${file}`, requested) };
  },
);

export const setFunctionBreakpoints = command(
  z.object({ breakpoints: z.array(Options.extend({ name: z.string() })).default([]) }),
  async (editor, { breakpoints }) => {
    const requested = breakpoints.map(({ name, ...options }) => breakpointFor(editor, { function: name }, options));
    return { breakpoints: await editor.breakpoints.replace("functions", requested) };
  },
);

export const setExceptionBreakpoints = command(
  z.object({ filters: z.array(z.string()).default([]) }),
  async (editor, { filters }) => {
    const kinds = filters.flatMap((name) => EXCEPTION_FILTERS.find(({ filter }) => filter === name)?.kind ?? []);
    const requested = kinds.map((exception) => breakpointFor(editor, { exception }, {}));
    return { breakpoints: await editor.breakpoints.replace("exceptions", requested) };
  },
);

function breakpointFor(
  { session }: EditorState,
  trigger: Trigger,
  options: Partial<z.infer<typeof Options>>,
): RequestedBreakpoint {
  return {
    key: JSON.stringify([trigger, options]),
    add: (owner) => session.breakpoints.add(trigger, { ...options, owner }),
  };
}
