import type * as z from "zod";
import { PodbreakError } from "../errors.js";
import type { EditorState } from "./editor-state.js";

/** What the endpoint does for one DAP request. It gives the body of the response. */
export type RequestHandler<State = EditorState> = (editor: State, args: unknown) => Promise<object | undefined>;

/** Arguments that the schema does not name are ignored, as the protocol asks. */
export function command<Args, State = EditorState>(
  schema: z.ZodType<Args>,
  run: (editor: State, args: Args) => Promise<object | undefined>,
): RequestHandler<State> {
  return async (editor, args) => {
    const parsed = schema.safeParse(args ?? {});
    if (parsed.success) return run(editor, parsed.data);
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
    throw new PodbreakError("INVALID_ARGUMENT", `${problems.join("; ")}.`, { hint: "" });
  };
}
