import * as z from "zod";
import type { Resumption } from "../../session/held-thread.js";
import { command } from "../command.js";

/** The answer to a pause waits this long for the stop, which otherwise follows whenever it comes. */
const PAUSE_S = 0.5;

const OneThread = z.object({ threadId: z.int() });

function step(how: Exclude<Resumption, "continue">) {
  return command(OneThread, async ({ session: { stops }, claims }, { threadId }) => {
    const held = stops.require(threadId);
    claims.stepping(held);
    await stops.resume(held, how);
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

export const pause = command(OneThread, async ({ session, claims, signal }, { threadId }) => {
  if (session.stops.outcome(threadId) !== null) return undefined;
  // Not the editor's signal: a pause that it leaves behind must be on record, so that it is undone.
  await session.pause(threadId, PAUSE_S, new AbortController().signal);
  claims.pausing(threadId);
  if (signal.aborted) await claims.release();
  return undefined;
});
