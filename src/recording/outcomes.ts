/** What became of each exception of a recording, which decides how much attention it gets. */
import type { RecordedException } from "./format.js";
import type { Replay } from "./replay.js";
import type { Recording } from "./shapes.js";

type Judged = Recording["exceptions"][number];

/** By the exception that they raise, the methods with which an object says that it lacks something. */
const LOOKUPS = new Map([
  ["AttributeError", /\b__(getattr|getattribute)__$/],
  ["KeyError", /\b__(getitem|missing)__$/],
  ["IndexError", /\b__getitem__$/],
]);
const NO_SPECIAL_ATTRIBUTE = /has no attribute '__\w+__'$/;

export function withOutcomes(replay: Replay): Judged[] {
  const { exceptions, steps } = replay.file;
  const lastSteps = new Map(steps.map(({ exception }, index) => [exception, index + 1]));

  function outcomeOf(exception: RecordedException, index: number): Judged["outcome"] {
    const last = lastSteps.get(index) ?? exception.step;
    if (!exception.handled) return last > 0 && isAnswerToLookup(replay, exception, last) ? "routine" : "raised";
    if (!exception.replaced) return "swallowed";
    if (last === 0) return "raised";
    const { call } = replay.step(last);
    const later = replay.stepsOf(call).filter((step) => step > last);
    const next = later.map((step) => replay.step(step).exception).find((each) => each !== undefined && each > index);
    const replacement = exceptions[next ?? -1];
    if (next !== undefined && replacement) return outcomeOf(replacement, next);
    return replay.call(call).raised ? "raised" : "swallowed";
  }
  return exceptions.map((each, index) => ({ ...each, outcome: outcomeOf(each, index) }));
}

/** The steps at which `continue` stops for an exception: where each is first seen, unless it is routine. */
export function exceptionStops(replay: Replay): Set<number> {
  const steps = withOutcomes(replay).flatMap(({ outcome, step }) => (outcome === "routine" ? [] : step));
  return new Set(steps.filter((step) => step > 0 && replay.raisesAt(step)));
}

/** As when `hasattr` or an import asks for an attribute. The exception reached none of the application's other calls. */
function isAnswerToLookup(replay: Replay, { type, message, step }: RecordedException, last: number): boolean {
  const { call } = replay.step(last);
  if (LOOKUPS.get(type)?.test(replay.functionOf(call).name)) return true;
  const hasCaller = replay.call(call).parent !== undefined;
  return type === "AttributeError" && NO_SPECIAL_ATTRIBUTE.test(message) && step === last && hasCaller;
}

/** Exceptions with the same key are listed as one. */
export const kindAndPlace = ({ outcome, type, file, line }: Judged) => `${outcome} ${type} ${line} ${file}`;
