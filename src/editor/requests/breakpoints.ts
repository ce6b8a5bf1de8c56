import * as z from "zod";
import type { Trigger } from "../../session/breakpoint.js";
import { command } from "../command.js";
import type { Editor } from "../editor.js";
import { EXCEPTION_FILTERS } from "../exception-filters.js";
import type { Wish } from "../own-breakpoints.js";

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
    const wishes = breakpoints.map(({ line, ...options }) => wish(editor, { file, line }, options));
    return { breakpoints: await editor.breakpoints.replace(`file ${file}`, wishes) };
  },
);

export const setFunctionBreakpoints = command(
  z.object({ breakpoints: z.array(Options.extend({ name: z.string() })).default([]) }),
  async (editor, { breakpoints }) => {
    const wishes = breakpoints.map(({ name, ...options }) => wish(editor, { function: name }, options));
    return { breakpoints: await editor.breakpoints.replace("functions", wishes) };
  },
);

export const setExceptionBreakpoints = command(
  z.object({ filters: z.array(z.string()).default([]) }),
  async (editor, { filters }) => {
    const kinds = filters.flatMap((name) => EXCEPTION_FILTERS.find(({ filter }) => filter === name)?.kind ?? []);
    const wishes = kinds.map((exception) => wish(editor, { exception }, {}));
    return { breakpoints: await editor.breakpoints.replace("exceptions", wishes) };
  },
);

function wish({ session }: Editor, trigger: Trigger, options: Partial<z.infer<typeof Options>>): Wish {
  return {
    key: JSON.stringify([trigger, options]),
    add: (owner) => session.breakpoints.add(trigger, { ...options, owner }),
  };
}
