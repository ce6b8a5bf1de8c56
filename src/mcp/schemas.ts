/**
 * The tools' JSON Schemas. Converting them would slow every start, so the build replaces this module with its result.
 */
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { TOOLS } from "../operations/catalogue.js";
import { Envelope } from "../toolkit/result.js";

type Schemas = Pick<Tool, "inputSchema" | "outputSchema">;
type JsonSchema = z.core.JSONSchema.BaseSchema;

/**
 * The keywords of an input schema. Gemini refuses a whole request for one that its `Schema` lacks, such as
 * `additionalProperties`. Bounds are checked and not listed, since an agent reads all this on every turn.
 */
const INPUT_KEYWORDS = ["type", "anyOf", "enum", "items", "properties", "required", "default", "description"];

/** Each tool's JSON Schemas, by the name of its operation. */
export const SCHEMAS: Record<string, Schemas> = Object.fromEntries(
  TOOLS.map(({ name, input, output }) => [
    name,
    { inputSchema: inputSchema(input), outputSchema: resultSchema(output) },
  ]),
);

function inputSchema(input: z.ZodObject): Tool["inputSchema"] {
  return jsonSchema(input, "input", (each) => {
    for (const keyword of Object.keys(each)) if (!INPUT_KEYWORDS.includes(keyword)) delete each[keyword];
    if (!Array.isArray(each.type)) return;
    // Gemini's `type` is one name.
    each.anyOf = each.type.map((type) => ({ type }));
    delete each.type;
  });
}

/** A failure has none of the output's fields, so only the envelope's are required. */
function resultSchema(output: z.ZodObject): Tool["outputSchema"] {
  const [envelope, own] = [jsonSchema(Envelope, "output", loosen), jsonSchema(output, "output", loosen)];
  return { ...own, ...envelope, properties: { ...envelope.properties, ...own.properties } };
}

function loosen(each: JsonSchema): void {
  for (const keyword of ["minimum", "maximum", "exclusiveMinimum", "minLength", "propertyNames"]) delete each[keyword];
  // A later release may add result fields.
  if (each.additionalProperties === false) delete each.additionalProperties;
}

/** `change` is given the schema, and each schema inside it. */
function jsonSchema(schema: z.ZodObject, io: "input" | "output", change: (each: JsonSchema) => void) {
  const { $schema, ...whole } = z.toJSONSchema(schema, { io });
  const visit = (each: JsonSchema | boolean | undefined): void => {
    if (typeof each !== "object") return;
    change(each);
    const { properties, $defs, items, anyOf, additionalProperties } = each;
    [Object.values({ ...properties }), Object.values({ ...$defs }), items, anyOf, additionalProperties]
      .flat()
      .forEach(visit);
  };
  visit(whole);
  // An object's schema always has this shape; zod's type for it is wider.
  return whole as Tool["inputSchema"];
}
