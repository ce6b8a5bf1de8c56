import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { Location } from "../../inspect/source/location.js";
import { string } from "../tags.js";

export const LOCATION_HELP = 'FILE:LINE, FILE:"statement" or a function; repeatable';
export const BREAK_OPTION = ["-b, --break <location>", LOCATION_HELP] as const;

export const ExceptionName = string("text").regex(/^[^\s()]+$/, "Expected the name of an exception class");

/** The arguments that name a line or a function. */
export const placeFields = {
  file: string("place").optional().describe("In the checkout or container"),
  line: z.int().positive().optional(),
  function: string("place").optional(),
};

export function locationOf(input: z.infer<z.ZodObject<typeof placeFields>> & { statement?: string }): Location {
  const { file, line, statement, function: name } = input;
  if ([line, statement, name].filter((given) => given !== undefined).length === 1) {
    if (name !== undefined) return { file, function: name };
    if (file !== undefined && line !== undefined) return { file, line };
    if (file !== undefined && statement !== undefined) return { file, statement };
  }
  throw new PodbreakError("INVALID_ARGUMENT", "The arguments do not name one place.", {
    hint: "Give file and line, file and statement, function, or exception.",
  });
}
