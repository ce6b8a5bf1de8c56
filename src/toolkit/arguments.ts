import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Operation } from "./operation.js";
import { textsTagged } from "./tags.js";

/** Checks a call's arguments. A null stands for an argument that was left out. */
export function parseArguments<Input extends z.ZodObject>(
  { name, effect, input }: Pick<Operation<Input>, "name" | "effect" | "input">,
  given: object,
): z.output<Input> {
  const parsed = input.safeParse(Object.fromEntries(Object.entries(given).filter(([, value]) => value != null)));
  if (parsed.success) {
    if (effect !== "execute") textsTagged("interpreter", input, parsed.data).forEach(requireInterpreter);
    return parsed.data;
  }
  const valid = Object.keys(input.shape);
  const problems = parsed.error.issues.map(({ path: [argument, ...below], message }) =>
    argument === undefined ? message : `${[mention.argument(String(argument)), ...below].join(".")}: ${message}`,
  );
  throw new PodbreakError("INVALID_ARGUMENT", `${problems.join("; ")}.`, {
    hint: mention.usage(name, valid),
    details: { valid },
  });
}

/** Models fill in arguments that they have no use for. An empty text or list for an optional one means nothing. */
export function withoutEmpty({ input }: Operation, given: object): object {
  const isEmpty = (value: unknown) => value === "" || (Array.isArray(value) && value.length === 0);
  const isOptional = (name: string) =>
    Object.hasOwn(input.shape, name) && z.safeParse(input.shape[name], undefined).success;
  return Object.fromEntries(Object.entries(given).filter(([name, value]) => !(isEmpty(value) && isOptional(name))));
}

/** An interpreter is run in the target, so any other program there would let a harmless call do harm. */
function requireInterpreter(path: string): void {
  if (/(^|[/-])(python|pypy)[\d.]*[a-z]?$/.test(path)) return;
  throw new PodbreakError(
    "INVALID_ARGUMENT",
    `${mention.setting("python_bin")} must name a Python interpreter, and ${path} does not.`,
    {
      hint: "For an interpreter with an unusual name, start podbreak with --python-bin.",
    },
  );
}
