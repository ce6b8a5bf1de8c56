import { resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { locationOf, placeFields } from "../toolkit/fields/place.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { resolveLocation } from "../workers/debuggee.js";

export const removeBreakpoint = operation({
  name: "remove_breakpoint",
  description: "Removes breakpoints by id, by file, by line or function, or all. A stopped thread stays stopped.",
  effect: "debug",
  input: z.strictObject({
    ...sessionFields,
    breakpoint_id: string("text").optional(),
    ...placeFields,
    all: z.boolean().optional(),
  }),
  output: z.object({ removed: z.array(z.string()) }),

  async run(input, call) {
    const { session } = sessionOf(input, call);
    const { breakpoint_id: id, all, file, line } = input;
    let place: { file: string; line?: number } | undefined = file === undefined ? undefined : { file, line };
    const [debuggee] = session.debuggees;
    if (input.function !== undefined && debuggee) place = await resolveLocation(locationOf(input), debuggee);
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
        hint: `${mention.operation("list_breakpoints")} lists them.`,
      });
    }
    return { removed: removed.map((each) => each.id) };
  },
});
