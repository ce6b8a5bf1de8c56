import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { raisingArguments } from "../toolkit/call-effect.js";
import type { Operation } from "../toolkit/operation.js";
import type { Toolkit } from "../toolkit/toolkit.js";
import { SCHEMAS } from "./schemas.js";
import type { Selection } from "./selection.js";
import { sentencesFor, toolName } from "./vocabulary.js";

/** The tools that are offered, each with the arguments that are. */
export function listTools(operations: readonly Operation[], toolkit: Toolkit, selection?: Selection): Tool[] {
  return operations
    .filter((operation) => toolkit.offers(operation))
    .map((operation) => {
      const refused = raisingArguments(operation).filter(([name]) => !toolkit.offers(operation, { [name]: true }));
      const unlisted = [
        ...refused.map(([name]) => name),
        ...(selection?.get(operation.name) ?? []),
        ...(toolkit.settings.allowHelper === false ? ["allow_helper"] : []),
      ];
      return toolOf(operation, sentencesFor(operation.description, toolkit), unlisted);
    });
}

/** The annotations describe the most that a call with the listed arguments can do. */
function toolOf(operation: Operation, description: string, unlisted: readonly string[]): Tool {
  const schemas = SCHEMAS[operation.name];
  if (!schemas) throw new Error(`${operation.name} is not in the catalogue.`);
  const listed = Object.entries(schemas.inputSchema.properties ?? {}).filter(([name]) => !unlisted.includes(name));
  const raised = raisingArguments(operation).filter(([name]) => !unlisted.includes(name));
  const effects = [operation.effect, ...raised.map(([, effect]) => effect)];
  return {
    name: toolName(operation),
    description,
    inputSchema: { ...schemas.inputSchema, properties: Object.fromEntries(listed) },
    outputSchema: schemas.outputSchema,
    annotations: {
      readOnlyHint: effects.every((effect) => effect === "read"),
      destructiveHint: effects.includes("execute"),
      openWorldHint: true,
    },
  };
}
