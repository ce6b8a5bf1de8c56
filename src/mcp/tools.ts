import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { raisingArguments } from "../toolkit/call-effect.js";
import type { Operation } from "../toolkit/operation.js";
import type { Toolkit } from "../toolkit/toolkit.js";
import { SCHEMAS } from "./schemas.js";
import { toolName } from "./vocabulary.js";

/** The tools that the policy allows, each with the arguments that it allows. */
export function listTools(operations: readonly Operation[], toolkit: Pick<Toolkit, "offers">): Tool[] {
  return operations
    .filter((operation) => toolkit.offers(operation))
    .map((operation) => {
      const refused = raisingArguments(operation).filter(([name]) => !toolkit.offers(operation, { [name]: true }));
      return toolOf(
        operation,
        refused.map(([name]) => name),
      );
    });
}

/** The annotations describe the most that a call with the listed arguments can do. */
export function toolOf(operation: Operation, unlisted: readonly string[] = []): Tool {
  const schemas = SCHEMAS[operation.name];
  if (!schemas) throw new Error(`${operation.name} is not in the catalogue.`);
  const listed = Object.entries(schemas.inputSchema.properties ?? {}).filter(([name]) => !unlisted.includes(name));
  const raised = raisingArguments(operation).filter(([name]) => !unlisted.includes(name));
  const effects = [operation.effect, ...raised.map(([, effect]) => effect)];
  return {
    name: toolName(operation),
    description: operation.description,
    inputSchema: { ...schemas.inputSchema, properties: Object.fromEntries(listed) },
    outputSchema: schemas.outputSchema,
    annotations: {
      readOnlyHint: effects.every((effect) => effect === "read"),
      destructiveHint: effects.includes("execute"),
      openWorldHint: true,
    },
  };
}
