import { resolve } from "node:path";
import type * as z from "zod";
import { namingTools } from "./mcp/vocabulary.js";
import { OPERATIONS } from "./operations/catalogue.js";
import type { Operation, Settings } from "./toolkit/operation.js";
import type { Result } from "./toolkit/result.js";
import { type CallOptions, Toolkit } from "./toolkit/toolkit.js";

export type { Breakpoint, Stop } from "./debugger/shapes.js";
export { ERROR_CODES, type ErrorCode } from "./errors.js";
export type { Capture, Frame, Request, Variable } from "./probes/shapes.js";
export type { Recording } from "./recording/shapes.js";
export type { Failure } from "./toolkit/result.js";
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
  const operations = Object.entries<Operation>(OPERATIONS);
  const vocabulary = namingTools((tool) => `${operations.find(([, each]) => each === tool)?.[0]}()`);
  const toolkit = new Toolkit({ ...settings, source: resolve(settings.source ?? ".") }, { vocabulary });
  const methods = operations.map(([name, operation]) => [
    name,
    (input = {}, options?: Options) => toolkit.call(operation, input, options),
  ]);
  return { ...Object.fromEntries(methods), close: () => toolkit.close() };
}
