import type * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { Operation } from "./operation.js";

/** Checks a call's arguments. A null stands for an argument that was left out. */
export function parseArguments<Input extends z.ZodObject>(
  { name, effect, input }: Pick<Operation<Input>, "name" | "effect" | "input">,
  given: object,
): z.output<Input> {
  const parsed = input.safeParse(Object.fromEntries(Object.entries(given).filter(([, value]) => value != null)));
  if (parsed.success) {
    if (effect !== "execute") requireInterpreter(parsed.data.python_bin);
    return parsed.data;
  }
  const valid = Object.keys(input.shape);
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new PodbreakError("INVALID_ARGUMENT", `${problems.join("; ")}.`, {
    hint: `The arguments of ${name} are: ${valid.join(", ") || "none"}.`,
    details: { valid },
  });
}

/** `python_bin` is run in the target, so any other program there would let a harmless call do harm. */
function requireInterpreter(path: unknown): void {
  if (typeof path !== "string" || /(^|[/-])(python|pypy)[\d.]*[a-z]?$/.test(path)) return;
  throw new PodbreakError("INVALID_ARGUMENT", `python_bin must name a Python interpreter, and ${path} does not.`, {
    hint: "For an interpreter with an unusual name, start podbreak with --python-bin.",
  });
}
