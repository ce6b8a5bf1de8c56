import * as z from "zod";

const PatchRefusal = z.object({ file: z.string(), line: z.int(), reason: z.string() });

/** With any refusal, the rest is empty, and the service runs what it ran before the call. */
export const PatchOutcome = z.object({
  /** The functions and classes that are changed or new. */
  patched: z.array(z.object({ file: z.string(), function: z.string() })),
  /** The imports and constants that are changed or new. */
  names: z.array(z.object({ file: z.string(), name: z.string() })),
  refused: z.array(PatchRefusal),
  workers: z.array(z.object({ instance: z.string(), pid: z.int() })),
});
export type PatchOutcome = z.infer<typeof PatchOutcome>;
