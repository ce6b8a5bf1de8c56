import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { raisingArguments } from "../toolkit/call-effect.js";
import type { Operation } from "../toolkit/operation.js";
import { Envelope } from "../toolkit/result.js";
import type { Toolkit } from "../toolkit/toolkit.js";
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
  const inputSchema = jsonSchema(operation.input, "input");
  for (const name of unlisted) delete inputSchema.properties?.[name];
  const raised = raisingArguments(operation).filter(([name]) => !unlisted.includes(name));
  const effects = [operation.effect, ...raised.map(([, effect]) => effect)];
  return {
    name: toolName(operation),
    description: operation.description,
    inputSchema,
    outputSchema: resultSchema(operation.output),
    annotations: {
      readOnlyHint: effects.every((effect) => effect === "read"),
      destructiveHint: effects.includes("execute"),
      openWorldHint: true,
    },
  };
}

/** Many tools share one output, and converting schemas is a large part of starting up. */
const converted = new WeakMap<z.ZodObject, Tool["inputSchema"]>();

function outputSchema(schema: z.ZodObject): Tool["inputSchema"] {
  const result = converted.get(schema) ?? jsonSchema(schema, "output");
  converted.set(schema, result);
  return result;
}

/** A failure has none of the output's fields, so only the envelope's are required. */
function resultSchema(output: z.ZodObject): Tool["outputSchema"] {
  const envelope = outputSchema(Envelope);
  return { ...envelope, properties: { ...envelope.properties, ...outputSchema(output).properties } };
}

function jsonSchema(schema: z.ZodObject, io: "input" | "output"): Tool["inputSchema"] {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema: each }) {
      // What an agent must read on every turn is kept short.
      if (each.minimum === Number.MIN_SAFE_INTEGER) delete each.minimum;
      if (each.maximum === Number.MAX_SAFE_INTEGER) delete each.maximum;
      // A later release may add result fields.
      if (io === "output" && each.additionalProperties === false) delete each.additionalProperties;
    },
  });
  // An object's schema always has this shape; zod's type for it is wider.
  return rest as Tool["inputSchema"];
}
