import type * as z from "zod";
import type { Mapping } from "../inspect/source/paths.js";
import type { Mask } from "../probes/requests/captured.js";
import type { SecretSources } from "../probes/waiting-probe.js";
import type { Listing, Scope } from "../runtime/runtime.js";
import type { Target } from "../runtime/target.js";
import type { BackgroundProbes } from "./background.js";
import type { Kept } from "./kept.js";
import type { Patches } from "./patches.js";
import type { Effect } from "./policy/effects.js";
import type { Sessions } from "./sessions.js";

export type { Effect };

/** One thing that podbreak can do, defined once for the CLI, MCP and the library. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  /** Its MCP tool is `debugpy_` and this. */
  name: string;
  description: string;
  /** A call has the effect `execute` instead if it gives an argument that is tagged `code` or `request`. */
  effect: Effect;
  /** It is refused, and not listed, unless a policy allows it by name. */
  optIn?: boolean;
  input: Input;
  /** The fields of a result, besides `ok` and `notes`. */
  output: Output;
  /** The argument that says how much to return. A value above its default asks for a result beyond MCP's usual size. */
  amount?: Extract<keyof Input["shape"], string>;
  /** For a result that is one page: its cursors, once it has been cut to size, so that the next page misses nothing. */
  afterCut?(shown: z.output<Output>, whole: z.output<Output>, input: z.input<Input>): Partial<z.output<Output>>;
  /** Set if it is a command too. Its result is printed as YAML, unless `cli/commands/` has a view for it. */
  command?: CommandLine<keyof Input["shape"]>;
  run(input: z.output<Input>, call: Call): Promise<z.output<Output>>;
}

/** How a command line gives an operation its arguments. */
export interface CommandLine<Argument extends PropertyKey = string> {
  /** Such as `stacks [target]`. The target is the argument `container`, and can be given by `-l` too. */
  usage: string;
  summary: string;
  examples: readonly string[];
  /** In the order of the help. The argument's schema decides how a value is read; a fractional number is a duration. */
  options?: { readonly [Name in Argument]?: readonly [flags: string, help: string] };
}

/** Its `run` asks the policy first, so one operation cannot get round the policy by running another. */
export function operation<Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return {
    ...definition,
    async run(input, call) {
      await call.authorize(definition, input);
      return definition.run(input, call);
    },
  };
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
  /** With false, no call can allow one. */
  allowHelper?: boolean;
  /** Lengthens the seconds that an engine or a cluster may take to answer. */
  patienceS?: number;
  /** Secrets are masked unless this is false. */
  redact?: boolean;
}

/** What a running operation has to work with. */
export interface Call {
  readonly signal: AbortSignal;
  readonly settings: Settings;
  /** Whether secrets are masked. */
  readonly isMasked: boolean;
  readonly sessions: Sessions;
  readonly background: BackgroundProbes;
  readonly kept: Kept;
  readonly patches: Patches;
  /**
   * Who drives a session that the call opens. With false no port is opened for editors; with a port, which may be 0
   * for any, editors alone set the breakpoints. Unset, the caller and editors both do.
   */
  readonly editors?: false | { port: number };
  /** Parses a target. The policy and the operation get the same object, and so share one connection to its runtime. */
  target(text: string, scope: Scope): Target;
  /** Lists what can be debugged in the scope. */
  list(scope: Scope): Promise<Listing[]>;
  /** Throws unless the policy allows this call of the operation. For doing another operation's work without its `run`. */
  authorize(operation: Operation, input: Record<string, unknown>): Promise<void>;
  /** Throws unless the policy allows a target that no argument names: `tcp/HOST:PORT`, or `local`. */
  admit(target: string): void;
  /**
   * Whether the policy allows the effect with no approval and no rate limit. An editor's port, which outlasts the call,
   * needs that.
   */
  allows(effect: Effect): boolean;
  /** Whether the caller could call the operation with these arguments. */
  offers(operation: Operation, input?: Record<string, unknown>): boolean;
  /** From now on, the secrets in this environment are masked wherever they turn up. */
  conceal(environment: Readonly<Record<string, string>>): void;
  /** Gives a mask that also hides the secrets in these sources, wherever they turn up. Other calls are not affected. */
  masking(sources: SecretSources): Mask;
  /** Adds a remark to the result. */
  note(text: string): void;
  /** Names a source of notes. Those that are pending in it when the call ends are added to the result. */
  carry(notes: { take(): string[] }): void;
  /** Tells the caller what the call is doing now. */
  progress(text: string): void;
  /** Hands over a line of output before the result, for operations that stream. */
  emit(line: string): void;
  /**
   * The seconds that a wait may take: those given, or fewer so that there is time to answer before the call's deadline.
   */
  patience(seconds: number): number;
}
