import { z } from "zod";
import type { Session } from "../../session/session.js";
import type { Stop } from "../../session/shapes.js";
import { stopFields, stopOutcome } from "./session.js";

/** How a wait on a session ended: in a stop, in a launched program's exit, or in neither. */
export const outcomeFields = { ...stopFields, exit_code: z.int().optional() };

export function outcomeOf({ exitCode }: Session, stop: Stop | undefined) {
  return { ...stopOutcome(stop), ...(exitCode !== undefined && { exit_code: exitCode }) };
}
