import { basename } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as z from "zod";
import type { HeldThread } from "../../debugger/held-thread.js";
import { PodbreakError } from "../../errors.js";
import type { Exception } from "../../probes/shapes.js";
import { command } from "../command.js";
import type { EditorState } from "../editor-state.js";
import { FrameRange, framesIn } from "../frame-range.js";

export const threads = command(z.object({}), async ({ session, signal }) => {
  const all = await session.threads(signal);
  const hasReplicas = new Set(all.map(({ instance }) => instance)).size > 1;
  const named = all.map(({ id, name, instance, pid }) => ({
    id,
    // Notes name a thread by this number, and the threads of a pool may all have one name.
    name: `${id}: ${name} (${hasReplicas ? `${instance}, ` : ""}pid ${pid})`,
  }));
  return { threads: named };
});

export const stackTrace = command(FrameRange.extend({ threadId: z.int() }), async (editor, { threadId, ...range }) =>
  framesIn(range, await framesOf(editor, editor.session.stops.require(threadId))),
);

export const source = command(
  z.object({
    sourceReference: z.int().default(0),
    source: z.object({ sourceReference: z.int().optional() }).optional(),
  }),
  async ({ references }, args) => {
    const remote = references.source(args.source?.sourceReference ?? args.sourceReference);
    const content = await remote?.debuggee.sources.text(remote.file);
    if (content !== undefined) return { content, mimeType: "text/x-python" };
    throw new PodbreakError("SOURCE_NOT_MAPPED", "That source cannot be read.", { hint: "" });
  },
);

export const exceptionInfo = command(z.object({ threadId: z.int() }), async ({ session }, { threadId }) => {
  const exception = session.stops.require(threadId).capture?.exception;
  if (!exception)
    throw new PodbreakError("INVALID_ARGUMENT", `Thread ${threadId} did not stop at an exception.`, { hint: "" });
  return {
    exceptionId: exception.type,
    description: exception.message,
    breakMode: "always",
    details: detailsOf(exception),
  };
});

function detailsOf({ type, message, raised_at: at, cause }: Exception): DebugProtocol.ExceptionDetails {
  return {
    typeName: type,
    message,
    ...(at && { stackTrace: `File "${at.file}", line ${at.line}, in ${at.name}` }),
    ...(cause && { innerException: [detailsOf(cause)] }),
  };
}

/** A frame names the checkout's file if there is one. The editor reads any other file with a `source` request. */
async function framesOf(
  { justMyCode, references }: EditorState,
  held: HeldThread,
): Promise<DebugProtocol.StackFrame[]> {
  const { debuggee } = held;
  const { frames: remote, focus } = held.event.capture;
  const frames = (await held.frames()).map(
    async ({ id, name, file, line }, index): Promise<DebugProtocol.StackFrame[]> => {
      const isFolded = remote[index]?.library === true && index !== focus;
      if (isFolded && justMyCode) return [];
      const isLocal = !isFolded && (await debuggee.sources.toLocal(remote[index]?.file ?? file, line)).mapped;
      const source: DebugProtocol.Source = {
        name: basename(file),
        path: file,
        ...(!isLocal && { sourceReference: references.ofSource({ debuggee, file }), origin: debuggee.instance }),
        ...(isFolded && { presentationHint: "deemphasize" }),
      };
      return [{ id, name, source, line, column: 1 }];
    },
  );
  return (await Promise.all(frames)).flat();
}
