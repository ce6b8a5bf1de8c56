import { PodbreakError } from "../../errors.js";

const KINDS = ["script", "module", "code", "pytest"] as const;

/** What to run, as the user named it. `command` is a container's own, in a copy of it. */
export interface Program {
  kind: (typeof KINDS)[number] | "command";
  /** A path, a module's name, source text or a node id; empty for `command`. */
  subject: string;
  args: readonly string[];
  cwd?: string;
  env?: Readonly<Record<string, string>>;
  stdin?: string;
  pythonBin?: string;
}

type Named = { [Kind in (typeof KINDS)[number]]?: string };

/** The one program that the arguments name. Only a copy can do without. */
export function chooseProgram(input: Named, inCopy: boolean): Pick<Program, "kind" | "subject"> {
  const given = KINDS.filter((kind) => input[kind] !== undefined);
  const [kind] = given;
  if (kind && given.length === 1) return { kind, subject: input[kind] ?? "" };
  if (!kind && inCopy) return { kind: "command", subject: "" };
  throw new PodbreakError(
    "INVALID_ARGUMENT",
    kind ? `Both ${given.join(" and ")} were given.` : "No program was given.",
    {
      hint: "Name one script, module, code or pytest node; or a container with copy, to run its own command.",
    },
  );
}

/** What follows the interpreter on its command line, before its own arguments. */
export function interpreterArguments({ kind, subject }: Pick<Program, "kind" | "subject">): string[] {
  const flags = { script: [], module: ["-m"], code: ["-c"], pytest: ["-m", "pytest"], command: [] }[kind];
  return [...flags, subject];
}

/** A session's name for it. */
export function titleOf(program: Program): string {
  return program.kind === "code" ? "a code string" : interpreterArguments(program).join(" ");
}
