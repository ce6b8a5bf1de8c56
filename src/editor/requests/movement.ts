import * as z from "zod";
import type { Step } from "../../debugger/held-thread.js";
import { command } from "../command.js";

/** The answer to a pause waits this long for the stop, which otherwise follows whenever it comes. */
const PAUSE_S = 0.5;

const OneThread = z.object({ threadId: z.int() });

function step(how: Step) {
  return command(OneThread, async ({ session: { stops, options }, ownStops, justMyCode }, { threadId }) => {
    const held = stops.require(threadId);
    ownStops.stepping(held);
    await stops.resume(held, how, { intoLibraries: !justMyCode || options.stepsIntoLibraries });
    return undefined;
  });
}

export const next = step("over");
export const stepIn = step("in");
export const stepOut = step("out");

const resume = command(OneThread, async ({ session }, { threadId }) => {
  await session.continue(threadId);
  return { allThreadsContinued: false };
});

export { resume as continue };

export const pause = command(OneThread, async ({ session, ownStops, signal }, { threadId }) => {
  if (session.stops.outcome(threadId) !== null) return undefined;
  // The editor's signal is not passed. If it leaves meanwhile, the pause must still be recorded, to be undone.
  await session.pause(threadId, PAUSE_S, new AbortController().signal);
  ownStops.pausing(threadId);
  if (signal.aborted) await ownStops.release();
  return undefined;
});
