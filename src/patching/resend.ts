import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { type Mask, shownResponse } from "../probes/requests/captured.js";
import { completed, escapedPath, type HttpRequest, sendRequest, servicePort } from "../probes/requests/sending.js";
import type { Response } from "../probes/shapes.js";
import { withDeadline } from "../waiting.js";
import type { Debuggee } from "../workers/debuggee.js";

/**
 * A status is null if there was no answer. `before` is the status of the last sending, or at first the captured one.
 */
export const Resent = z.object({
  method: z.string(),
  path: z.string(),
  before: z.int().nullable(),
  after: z.int().nullable(),
});
export type Resent = z.infer<typeof Resent>;

export interface ResendOptions {
  port: number | undefined;
  seconds: number;
  mask: Mask;
  note(text: string): void;
  signal: AbortSignal;
}

/** Sends a captured request again, and keeps its new status. */
export async function resend(
  captured: { request: HttpRequest; status: number | null },
  debuggee: Debuggee | undefined,
  { port, seconds, mask, note, signal }: ResendOptions,
): Promise<{ resent: Resent; response?: Response }> {
  const inspection = debuggee?.inspection;
  if (!inspection) throw new PodbreakError("TARGET_NOT_RUNNING", "No worker is left to send it to.", { hint: "" });
  const { request, status: before } = captured;
  const to = port ?? servicePort(inspection);
  const { outcome, response } = await withDeadline(
    seconds,
    () => new Error("No answer came in time."),
    signal,
    (due) => sendRequest(inspection, to, completed(request, to, []), due),
  );
  if (!response) note(mask(outcome));
  captured.status = response?.status ?? null;
  const resent = { method: request.method, path: mask(escapedPath(request.path)), before, after: captured.status };
  return { resent, ...(response && { response: shownResponse(response, mask) }) };
}
