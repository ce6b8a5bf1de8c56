import * as z from "zod";
import { type LoggedException, MAX_LINKS, MAX_MESSAGE_CHARS } from "./logged-exception.js";

const Place = z.object({
  filename: z.string(),
  lineno: z.number(),
  name: z.string().optional(),
  line: z.string().optional(),
});
const Stack = z.object({
  exc_type: z.string(),
  exc_value: z.string().default(""),
  frames: z.array(Place),
  syntax_error: Place.nullish(),
  exceptions: z.array(z.unknown()).default([]),
});
const Stacks = z.array(Stack);
export type DictStack = z.input<typeof Stack>;

/** Reads structlog's `dict_tracebacks`, which lists an exception before its causes. */
export function parseDictTraceback(value: unknown, depth = 0): LoggedException | undefined {
  const stacks = depth < 10 ? (Stacks.safeParse(value).data ?? []) : [];
  return stacks.slice(0, MAX_LINKS).reduceRight<LoggedException | undefined>(
    (cause, stack) => ({
      type: stack.exc_type,
      message: stack.exc_value.slice(0, MAX_MESSAGE_CHARS),
      frames: [...stack.frames, ...(stack.syntax_error ? [stack.syntax_error] : [])].map((place) => ({
        file: place.filename,
        line: place.lineno,
        name: place.name,
        source: place.line?.trim() || undefined,
      })),
      members: stack.exceptions.flatMap((member) => parseDictTraceback(member, depth + 1) ?? []),
      cause,
    }),
    undefined,
  );
}
