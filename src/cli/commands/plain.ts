import yaml from "yaml";
import { ALL_OPERATIONS } from "../../operations/catalogue.js";
import { type Command, view } from "../command.js";

/** The command of an operation that has no view of its own. It prints the result's fields as YAML. */
export function plainCommand(name: string | undefined): Command {
  const operation = ALL_OPERATIONS.find((each) => each.name === name);
  if (!operation) throw new Error(`The grammar names the operation ${name}, which does not exist.`);
  return view(operation, ({ ok: _, notes: __, runtime: ___, ...fields }) => yaml.stringify(fields).trimEnd());
}
