import type { z } from "zod";
import type { Mapping } from "../../inspect/source/source-map.js";
import type { Sessions } from "./sessions.js";

/** `read` changes nothing in the target, `debug` injects or pauses, and `execute` runs the caller's code or request. */
export type Effect = "read" | "debug" | "execute";

/** One thing that podbreak can do, defined once for the CLI, MCP and the library. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  /** Its MCP tool is `debugpy_` and this. */
  name: string;
  description: string;
  effect: Effect;
  input: Input;
  /** The fields of a result, besides `ok` and `notes`. */
  output: Output;
  run(input: z.output<Input>, call: Call): Promise<z.output<Output>>;
}

export function operation<Input extends z.ZodObject, Output extends z.ZodObject>(definition: Operation<Input, Output>) {
  return definition;
}

/** What holds for every call, unless its arguments say otherwise. */
export interface Settings {
  /** The checkout. */
  source: string;
  mappings?: readonly Mapping[];
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  /** The container in a pod. */
  container?: string;
  pythonBin?: string;
  debugpy?: string;
  allowHelper?: boolean;
}

/** What a running operation has to work with. */
export interface Call {
  readonly signal: AbortSignal;
  readonly settings: Settings;
  readonly sessions: Sessions;
  /** Adds a remark to the result. */
  note(text: string): void;
  /** Has the result carry what these notes hold when the call ends. */
  carry(notes: { take(): string[] }): void;
  /** Says what is taking the time. */
  progress(text: string): void;
  /** Hands over a line of output before the result, for operations that stream. */
  emit(line: string): void;
  /** As much of a wait as leaves time to answer before the call's deadline. */
  patience(seconds: number): number;
}
