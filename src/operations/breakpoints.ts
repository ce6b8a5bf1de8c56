import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { type Location, resolveLocation } from "../session/location.js";
import { Breakpoint, ExceptionName } from "../session/shapes.js";
import { sessionFields, sessionOf } from "./fields/session.js";
import { operation } from "./pipeline/operation.js";

const Where = z.object({
  file: z.string().optional().describe("A local path; a container path works too"),
  line: z.int().positive().optional(),
  function: z.string().optional(),
});

function locationOf(input: z.infer<typeof Where> & { statement?: string }): Location {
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

export const setBreakpoint = operation({
  name: "set_breakpoint",
  description:
    "Sets a breakpoint in every worker, by line, statement text, function or exception. The next request that reaches it stops.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    ...Where.shape,
    statement: z.string().optional(),
    exception: ExceptionName.optional().describe("A class's name, raised, uncaught or user_uncaught"),
    expected_content: z.string().optional().describe("Set nothing unless the line has this text"),
    condition: z.string().optional().describe("A Python expression, run in the service"),
    hit_condition: z.string().optional().describe("N, ==N, >=N, >N or %N"),
    log_message: z.string().max(2000).optional().describe("Log this instead of stopping; {expression} is filled in"),
  }),
  output: Breakpoint,

  run(input, call) {
    const {
      exception,
      condition,
      hit_condition: hitCondition,
      log_message: logMessage,
      expected_content: expected,
    } = input;
    const onlyForLines = [input.file, input.line, input.statement, input.function, logMessage, expected];
    if (exception !== undefined && onlyForLines.some((given) => given !== undefined)) {
      throw new PodbreakError("INVALID_ARGUMENT", "A breakpoint on an exception has no place and no message.", {
        hint: "Narrow it with a condition instead.",
      });
    }
    const trigger = exception === undefined ? locationOf(input) : { exception };
    return sessionOf(input, call).session.breakpoints.add(trigger, { condition, hitCondition, logMessage, expected });
  },
});

export const removeBreakpoint = operation({
  name: "remove_breakpoint",
  description: "Removes breakpoints by id, by file, by line or function, or all. A stopped thread stays stopped.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    breakpoint_id: z.string().optional(),
    ...Where.shape,
    all: z.boolean().optional(),
  }),
  output: z.object({ removed: z.array(z.string()) }),

  async run(input, call) {
    const { session } = sessionOf(input, call);
    const { breakpoint_id: id, all, file, line } = input;
    let place: { file: string; line?: number } | undefined = file === undefined ? undefined : { file, line };
    const sources = session.members[0]?.sources;
    if (input.function !== undefined && sources) place = await resolveLocation(locationOf(input), sources);
    if (id === undefined && !all && !place) {
      throw new PodbreakError("INVALID_ARGUMENT", "No breakpoint was named.", {
        hint: "Give breakpoint_id, file, function or all.",
      });
    }
    const path = place && resolve(session.options.checkout.root, place.file);
    const owner = session.breakpoints.list().find((each) => each.id === id)?.owner;
    if (owner) {
      throw new PodbreakError("INVALID_ARGUMENT", `Breakpoint ${id} belongs to ${owner}.`, {
        hint: "Remove it there.",
      });
    }
    const isAt = (each: { file: string; line: number }) =>
      place !== undefined && [path, place.file].includes(each.file) && [undefined, each.line].includes(place.line);
    const removed = await session.breakpoints.remove(
      (each, asked) => !each.owner && (all || each.id === id || isAt(each) || isAt(asked)),
    );
    if (removed.length === 0 && !all) {
      throw new PodbreakError("INVALID_ARGUMENT", "No such breakpoint is set.", {
        hint: "debugpy_list_breakpoints lists them.",
      });
    }
    return { removed: removed.map((each) => each.id) };
  },
});

export const listBreakpoints = operation({
  name: "list_breakpoints",
  description: "Lists a session's breakpoints, where each bound, and its hits. Changes nothing.",
  effect: "read",
  input: z.strictObject(sessionFields),
  output: z.object({ breakpoints: z.array(Breakpoint) }),
  run: async (input, call) => ({ breakpoints: await sessionOf(input, call).session.breakpoints.recount(call.signal) }),
});
