import * as z from "zod";
import type { Session } from "../../debugger/session.js";
import { Stop } from "../../debugger/shapes.js";

/** How a wait on a session ended: in a stop, in a launched program's exit, or in neither. */
export const outcomeFields = { stopped: z.boolean(), stop: Stop.nullable(), exit_code: z.int().optional() };

export function outcomeOf({ exitCode }: Session, stop: Stop | undefined) {
  return {
    stopped: stop !== undefined && !stop.resumed,
    stop: stop ?? null,
    ...(exitCode !== undefined && { exit_code: exitCode }),
  };
}
