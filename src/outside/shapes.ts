/** What is read of a process from outside it, or from its core file. Files and lines are the container's. */
import * as z from "zod";

export const OutsideFrame = z.object({
  name: z.string(),
  file: z.string(),
  line: z.int(),
  native: z.boolean().optional(),
  /** Not masked. */
  locals: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
});
export type OutsideFrame = z.infer<typeof OutsideFrame>;

export interface OutsideThread {
  name: string;
  /** Python's own identifier. */
  ident?: number;
  holdsGil: boolean;
  isOnCpu: boolean;
  /** Innermost first. */
  frames: OutsideFrame[];
}
