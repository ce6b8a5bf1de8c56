import * as z from "zod";
import { isLibrary } from "../../inspect/source/libraries.js";
import type { RawCapture, RawException, RawFrame } from "../protocol.js";
import type { DebugpyClient } from "./client.js";
import { listScope } from "./values.js";

const MAX_FRAMES = 200;
const MESSAGE_CHARS = 1000;
const FIRST_PAGE = { start: 0, count: 50 };

const Frame = z.object({
  id: z.int(),
  name: z.string(),
  line: z.int(),
  source: z.object({ path: z.string().default("") }).default({ path: "" }),
});
const Stack = z.object({ stackFrames: z.tuple([Frame], Frame) });
const Raised = z.object({ exceptionId: z.string(), description: z.string().default("") });

/** What the agent would have sent of a stopped thread, with debugpy's ids for the frames. */
export async function captureOf(
  client: DebugpyClient,
  threadId: number,
  isException: boolean,
): Promise<{ capture: RawCapture; frameIds: number[]; top: RawFrame }> {
  const { stackFrames } = await client.ask("stackTrace", { threadId, levels: MAX_FRAMES }, Stack);
  const described = ({ name, line, source }: z.infer<typeof Frame>) => {
    const file = client.paths.incoming(source.path);
    return { name, file, line, library: isLibrary(file, client.paths.roots) };
  };
  const [top] = stackFrames;
  const locals = await listScope(client, top.id, "locals", FIRST_PAGE);
  return {
    capture: {
      frames: stackFrames.map(described),
      focus: 0,
      locals,
      globals: [],
      exceptions: isException ? [await exceptionOf(client, threadId)] : [],
    },
    frameIds: stackFrames.map(({ id }) => id),
    top: described(top),
  };
}

async function exceptionOf(client: DebugpyClient, threadId: number): Promise<RawException> {
  const { exceptionId, description } = await client.ask("exceptionInfo", { threadId }, Raised);
  // debugpy may add a remark to the name.
  return {
    type: exceptionId.split(" ", 1)[0] ?? "",
    message: description.slice(0, MESSAGE_CHARS),
    link: "raised",
    raised_at: null,
  };
}
