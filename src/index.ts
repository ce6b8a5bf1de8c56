import { resolve } from "node:path";
import type * as z from "zod";
import { OPERATIONS } from "./operations/catalogue.js";
import type { Operation, Settings } from "./operations/pipeline/operation.js";
import type { Result } from "./operations/pipeline/result.js";
import { type CallOptions, Toolkit } from "./operations/pipeline/toolkit.js";

export { ERROR_CODES, type ErrorCode } from "./errors.js";
export type { Failure } from "./operations/pipeline/result.js";
export type { Breakpoint, Capture, Frame, Stop, Variable } from "./session/shapes.js";
export type { Settings };

export type Options = Pick<CallOptions, "signal" | "timeout" | "onProgress">;

type Input<Op extends Operation> = z.input<Op["input"]>;
type Method<Op extends Operation> = (
  ...args: object extends Input<Op> ? [input?: Input<Op>, options?: Options] : [input: Input<Op>, options?: Options]
) => Promise<Result<Op>>;

/** A method for each MCP tool, with that tool's arguments and result. None throws: look at `ok`. */
export type Podbreak = { [Name in keyof typeof OPERATIONS]: Method<(typeof OPERATIONS)[Name]> } & {
  /** Detaches from everything. */
  close(): Promise<void>;
};

/** `source` is the checkout, by default the working directory. */
export function createPodbreak(settings: Partial<Settings> = {}): Podbreak {
  const toolkit = new Toolkit({ ...settings, source: resolve(settings.source ?? ".") });
  const methods = Object.entries<Operation>(OPERATIONS).map(([name, operation]) => [
    name,
    (input = {}, options?: Options) => toolkit.call(operation, input, options),
  ]);
  return { ...Object.fromEntries(methods), close: () => toolkit.close() };
}
