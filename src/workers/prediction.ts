import type { AgentMethod } from "../agent/protocol.js";
import { toPodbreakError } from "../errors.js";
import { chooseWorkers, type Inspection } from "../inspect/inspection.js";
import { helper } from "./ways/helper.js";
import type { WayIn, WayOptions } from "./ways/way.js";
import { WaysIn } from "./ways-in.js";

/** With both a way and a refusal, the way works once the user allows it. */
export interface Prediction {
  way?: WayIn;
  refusal?: string;
}

/** Which way into the instance's first worker would work for a call, or why none would. Nothing is changed. */
export async function predictWayIn(
  inspection: Inspection,
  needs: AgentMethod,
  options: WayOptions,
  signal: AbortSignal,
): Promise<Prediction> {
  try {
    const [worker] = chooseWorkers(inspection);
    const waysIn = new WaysIn(() => inspection, options, { async onAttach() {}, note() {} });
    return { way: await waysIn.predict(worker?.pid ?? 0, needs, signal) };
  } catch (thrown) {
    signal.throwIfAborted();
    const { message, hint, details } = toPodbreakError(thrown);
    const needsConsent = Array.isArray(details.ways) && details.ways.some((way) => way.blocker === "consent");
    return { way: needsConsent ? helper : undefined, refusal: `${message} ${hint}` };
  }
}
