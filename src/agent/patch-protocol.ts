/** The part of the agent's protocol that is about patches. Files are named as the container has them. */
import * as z from "zod";
import { Bool, Int, Text, Texts } from "../link/methods.js";

/** `earlier` are texts that the process may have loaded, if its file has changed since. */
export const PatchFile = z.object({ file: Text, text: Text, earlier: Texts, is_new: Bool });
export type PatchFile = z.infer<typeof PatchFile>;

export const RawRefusal = z.object({ file: Text, line: Int, reason: Text });
export type RawRefusal = z.infer<typeof RawRefusal>;

export const NameInFile = z.object({ file: Text, name: Text });

export const PreparedPatch = z.object({
  functions: z.array(NameInFile),
  /** Imports and constants. */
  names: z.array(NameInFile),
  /** With any of these, nothing is prepared. */
  refused: z.array(RawRefusal),
  /** These are patched as they are imported. */
  unloaded: Texts,
  /** Those whose results may be from the old code. */
  caches: z.array(z.object({ name: Text, is_cleared: Bool })),
  notes: Texts,
});
export type PreparedPatch = z.infer<typeof PreparedPatch>;
