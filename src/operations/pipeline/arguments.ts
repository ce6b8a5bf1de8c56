import type { z } from "zod";
import { PodbreakError } from "../../errors.js";
import type { Operation } from "./operation.js";

/** Checks a call's arguments. A null stands for an argument that was left out. */
export function parseArguments<Input extends z.ZodObject>(
  { name, input }: Pick<Operation<Input>, "name" | "input">,
  given: object,
): z.output<Input> {
  const parsed = input.safeParse(Object.fromEntries(Object.entries(given).filter(([, value]) => value != null)));
  if (parsed.success) return parsed.data;
  const valid = Object.keys(input.shape);
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new PodbreakError("INVALID_ARGUMENT", `${problems.join("; ")}.`, {
    hint: `The arguments of ${name} are: ${valid.join(", ") || "none"}.`,
    details: { valid },
  });
}
