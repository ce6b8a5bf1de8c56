import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { Operation } from "../operations/pipeline/operation.js";
import { resultSchema } from "../operations/pipeline/result.js";

export const toolName = ({ name }: Operation) => `debugpy_${name}`;

export function toolOf(operation: Operation): Tool {
  return {
    name: toolName(operation),
    description: operation.description,
    inputSchema: jsonSchema(operation.input, "input"),
    outputSchema: jsonSchema(resultSchema(operation), "output"),
    annotations: {
      readOnlyHint: operation.effect === "read",
      // A condition or a request runs the caller's code or the service's, with whatever that does.
      destructiveHint: operation.effect === "execute" || "condition" in operation.input.shape,
      openWorldHint: true,
    },
  };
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
