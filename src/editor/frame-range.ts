import type { DebugProtocol } from "@vscode/debugprotocol";
import * as z from "zod";

/** The part of a stack that a `stackTrace` request asks for. With `levels` 0, it is all the rest. */
export const FrameRange = z.object({
  startFrame: z.int().nonnegative().default(0),
  levels: z.int().nonnegative().default(0),
});

export function framesIn({ startFrame, levels }: z.infer<typeof FrameRange>, frames: DebugProtocol.StackFrame[]) {
  return {
    stackFrames: frames.slice(startFrame, levels ? startFrame + levels : undefined),
    totalFrames: frames.length,
  };
}
