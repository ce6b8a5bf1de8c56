import type { DebugProtocol } from "@vscode/debugprotocol";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { command } from "../command.js";
import { EXCEPTION_FILTERS } from "../exception-filters.js";

/** Nothing here lets an editor end or restart the process. */
const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsConditionalBreakpoints: true,
  supportsHitConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsFunctionBreakpoints: true,
  supportsExceptionInfoRequest: true,
  exceptionBreakpointFilters: EXCEPTION_FILTERS.map(({ kind, ...filter }) => filter),
  supportsSingleThreadExecutionRequests: true,
  supportsDelayedStackTraceLoading: true,
  supportsEvaluateForHovers: true,
  supportsClipboardContext: true,
  supportsSetVariable: true,
  supportsSetExpression: true,
  supportsCompletionsRequest: true,
  completionTriggerCharacters: ["."],
};

const Nothing = z.object({});

export const initialize = command(
  z.object({ pathFormat: z.literal("path").optional(), linesStartAt1: z.literal(true).optional() }),
  async () => CAPABILITIES,
);

/** The rest of a debugpy configuration is ignored, `pathMappings` too: the session has proved its own. */
export const attach = command(z.object({ justMyCode: z.boolean().default(true) }), async (editor, { justMyCode }) => {
  editor.justMyCode = justMyCode;
  return undefined;
});

export const launch = command(Nothing, async () => {
  throw new PodbreakError("INVALID_ARGUMENT", "This port is for attaching.", { hint: 'Set "request" to "attach".' });
});

export const configurationDone = command(Nothing, async ({ session, events, options, signal }) => {
  session.notes.announce(`Connected: ${options.name}.`);
  signal.addEventListener("abort", () => session.notes.announce(`Disconnected: ${options.name}.`));
  events.say(`Attached to ${session.options.target}. Workers: ${session.debuggees.length}.`);
  for (const note of new Set(session.debuggees.flatMap(({ sources }) => sources.notes))) events.say(note);
  events.follow(signal);
  await options.onConfigured?.();
  return undefined;
});

/** `terminateDebuggee` and `suspendDebuggee` are ignored: the service always runs on. */
export const disconnect = command(Nothing, async (editor) => void (await editor.leave()));
export const terminate = disconnect;
