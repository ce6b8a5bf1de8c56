import * as z from "zod";
import { Variable } from "../probes/shapes.js";
import { sessionFields, sessionOf } from "../toolkit/fields/session.js";
import { operation } from "../toolkit/operation.js";

export const variables = operation({
  name: "variables",
  description: "Lists a stopped frame's variables, or expands one by its ref. Runs none of the service's code.",
  effect: "read",
  amount: "count",
  input: z.strictObject({
    ...sessionFields,
    frame_id: z.int().optional(),
    scope: z
      .preprocess((scope) => (typeof scope === "string" ? scope.toLowerCase() : scope), z.enum(["locals", "globals"]))
      .default("locals"),
    ref: z.int().optional().describe("A variable's, to expand"),
    start: z.int().nonnegative().default(0).describe("The last next_start"),
    count: z.int().positive().max(500).default(50),
  }),
  output: z.object({
    frame_id: z.int(),
    scope: z.string(),
    variables: z.array(Variable),
    next_start: z.int().nullable(),
  }),
  afterCut: ({ variables }, whole, { start }) =>
    variables.length < whole.variables.length ? { next_start: Number(start ?? 0) + variables.length } : {},

  async run({ frame_id: frame, scope, ref, start, count, ...address }, call) {
    const { session } = sessionOf(address, call);
    const { held, kept } = session.stops;
    const expired = kept.findLast((each) => (frame === undefined ? held.length === 0 : each.focusFrame === frame));
    if (expired && scope === "locals" && ref === undefined) {
      call.note(`These were captured at the stop. Thread ${expired.id} has been resumed because ${expired.resumed}.`);
      const locals = expired.toStop()?.locals ?? [];
      const next_start = start + count < locals.length ? start + count : null;
      return { frame_id: expired.focusFrame, scope, variables: locals.slice(start, start + count), next_start };
    }

    const stop = session.stopOf({ frame, ref });
    const frame_id = ref === undefined ? (frame ?? stop.focusFrame) : stop.focusFrame;
    const page = await stop.variables({ frame: frame_id, scope, ref }, { start, count }, call.signal, call.isMasked);
    return { frame_id, scope, variables: page.variables, next_start: page.next ?? null };
  },
});
