/** Converting the schemas is a large part of starting up, so the build puts this module's result in its place. */
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { TOOLS } from "../operations/catalogue.js";
import { Port } from "../toolkit/fields/target.js";
import { Envelope } from "../toolkit/result.js";

type Schemas = Pick<Tool, "inputSchema" | "outputSchema">;

/** Each tool's JSON Schemas, by the name of its operation. */
export const SCHEMAS: Record<string, Schemas> = Object.fromEntries(
  TOOLS.map(({ name, input, output }) => [
    name,
    { inputSchema: jsonSchema(input, "input"), outputSchema: resultSchema(output) },
  ]),
);

/** A failure has none of the output's fields, so only the envelope's are required. */
function resultSchema(output: z.ZodObject): Tool["outputSchema"] {
  const [envelope, own] = [jsonSchema(Envelope, "output"), jsonSchema(output, "output")];
  return { ...own, ...envelope, properties: { ...envelope.properties, ...own.properties } };
}

function jsonSchema(schema: z.ZodObject, io: "input" | "output"): Tool["inputSchema"] {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema: each }) {
      // What an agent must read on every turn is kept short.
      if (each.minimum === Number.MIN_SAFE_INTEGER) delete each.minimum;
      if (each.maximum === Number.MAX_SAFE_INTEGER) delete each.maximum;
      // Bounds that no sensible call meets are only checked, and not listed.
      if (each.minLength === 1) delete each.minLength;
      if (each.exclusiveMinimum === 0) delete each.exclusiveMinimum;
      if (each.maximum === Port.maxValue) for (const bound of ["minimum", "maximum"]) delete each[bound];
      // A later release may add result fields.
      if (io === "output" && each.additionalProperties === false) delete each.additionalProperties;
    },
  });
  // An object's schema always has this shape; zod's type for it is wider.
  return rest as Tool["inputSchema"];
}
