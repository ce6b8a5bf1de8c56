import { toPodbreakError } from "../../errors.js";
import { Entrance } from "../../inject/entrance.js";
import { chooseWorkers, type Inspection } from "../../inspect/inspection.js";
import type { Call } from "../pipeline/operation.js";

/** Which way into the instance's workers would work, or why none would. Nothing is injected. */
export async function wayIn(
  inspection: Inspection,
  call: Call,
): Promise<{ way_in: string | null; refusal: string | null }> {
  try {
    const [worker] = chooseWorkers(inspection);
    const way = await new Entrance(inspection, call.settings.allowHelper).predict(worker?.pid ?? 0, call.signal);
    return { way_in: way, refusal: null };
  } catch (thrown) {
    call.signal.throwIfAborted();
    const { message, hint, details } = toPodbreakError(thrown);
    const needsConsent = Array.isArray(details.ways) && details.ways.some((way) => way.blocker === "consent");
    return { way_in: needsConsent ? "helper" : null, refusal: `${message} ${hint}` };
  }
}
