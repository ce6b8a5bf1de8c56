import { PodbreakError } from "../errors.js";
import { TOOLS } from "../operations/catalogue.js";
import { closest } from "../spelling.js";

/** What an agent needs to find and fix a bug with no stepping. */
const CORE = [
  "list_containers",
  "logs",
  "breakpoint_plan",
  "snapshot",
  "record",
  "recording",
  "patch",
  "exec",
  "stacks",
  "profile",
  "heap",
];

/** `core` lists none of these, which few calls need and which the server's own flags set. They are still accepted. */
const SET_BY_FLAGS = ["context", "source", "path_mappings", "python_bin", "allow_helper"];

/** The chosen operations by name, each with the arguments that are left out of its listing. */
export type Selection = ReadonlyMap<string, readonly string[]>;

/** Reads the value of `--tools`. A tool that is given by its own name has all its arguments. */
export function parseSelection(text: string): Selection {
  const words = text.split(",").map((word) => word.trim());
  const core = words.includes("core") ? CORE : [];
  const named = words.filter((word) => word !== "core").map(operationNamed);
  return new Map<string, readonly string[]>([
    ...core.map((name) => [name, SET_BY_FLAGS] as const),
    ...named.map((name) => [name, []] as const),
  ]);
}

/** The prefix may be left out. `debugpy_logs` is that tool, so the debugger's own logs need their whole name. */
function operationNamed(word: string): string {
  const [names, name] = [TOOLS.map((each) => each.name), word.replace(/^debugpy_/, "")];
  if (names.includes(name)) return name;
  const meant = name && closest(name, ["core", ...names]);
  throw new PodbreakError("INVALID_ARGUMENT", `--tools names ${JSON.stringify(word)}, which is no tool.`, {
    hint: meant ? `Did you mean ${meant}?` : "Give core, or names with commas between them, such as logs,snapshot.",
  });
}
