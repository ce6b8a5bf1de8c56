import type * as z from "zod";
import type { CommandLine, Operation } from "../toolkit/operation.js";
import type { Success } from "../toolkit/result.js";
import { type Reading, takesTarget } from "./grammar/shapes.js";
import type { READERS } from "./grammar/values.js";
import type { Shell } from "./shell.js";

type OwnOption = readonly [flags: string, help: string, reading?: Reading];
type OwnOptions = Readonly<Record<string, OwnOption>>;

/** A command of the CLI: how it calls an operation and prints the result, or work that has no operation. */
export interface Command<Op extends Operation = Operation, Own extends OwnOptions = OwnOptions> {
  /** Its `command` field declares the usage and the options. */
  operation?: Op;
  /** The usage of a command that has no operation. */
  line?: CommandLine<never>;
  /** Options that only the command reads, such as `--listen`. */
  own?: Own;
  /** It reports failure by throwing, or through `shell.show`. */
  run(shell: Shell, given: Given<Op, Own>): Promise<void>;
}

export interface Given<Op extends Operation = Operation, Own extends OwnOptions = OwnOptions> {
  /** The operation's arguments that options gave. */
  input: Partial<z.input<Op["input"]>>;
  own: OwnValues<Own>;
  words: string[];
}

export type OwnValues<Own extends OwnOptions> = { [Name in keyof Own]?: OwnValue<Own[Name]> };

type OwnValue<Option extends OwnOption> =
  | (Option[0] extends `${string}[${string}` ? true : never)
  | (Option[2] extends infer Reader extends keyof typeof READERS
      ? ReturnType<(typeof READERS)[Reader]>
      : Option[2] extends readonly (infer Choice)[]
        ? Choice
        : Option[0] extends `${string}<${string}`
          ? string
          : boolean);

export function defineCommand<Op extends Operation, const Own extends OwnOptions>(command: Command<Op, Own>): Command {
  // The grammar is derived from the same declaration, so `run` is given what it expects.
  return command as unknown as Command;
}

/** The command that calls an operation, on the target if it takes one, and prints the result. */
export function view<Op extends Operation>(
  operation: Op,
  asText: (result: Success<Op>, shell: Shell) => string,
): Command {
  return {
    operation,
    async run(shell, { input, words: [target] }) {
      const where = takesTarget(operation.command?.usage ?? "") ? { container: shell.target(target) } : {};
      // The options come from the operation's own schema, and the call checks them against it.
      const result = await shell.call(operation, { ...input, ...where } as z.input<Op["input"]>);
      await shell.show(result, (success) => asText(success, shell));
    },
  };
}
