/** Each argument's schema says what its text is, and the policy follows that, whatever the argument is called. */
import * as z from "zod";

export type Tag =
  /** Python that runs in the target, or anything else that decides what a program does. It has the effect `execute`. */
  | "code"
  /** An HTTP request that is sent to the service. It has the effect `execute`. */
  | "request"
  /** The policy's targets, namespaces and contexts apply. */
  | "target"
  /** Where targets are looked for. In a call with no target, the policy's namespaces and contexts apply to the listing. */
  | "scope"
  /** A path on this machine. The policy's sources apply. */
  | "local_path"
  /** A program that is run in the target. Below the effect `execute`, it must be a Python interpreter. */
  | "interpreter"
  /** A place in the checkout or a path in the target. Reading it is confined elsewhere, so no rule applies. */
  | "place"
  /** Text that is only compared or shown. */
  | "text";

const TAGS = z.registry<{ tag: Tag }>();

export function tagged<Schema extends z.ZodType>(tag: Tag, schema: Schema): Schema {
  TAGS.add(schema, { tag });
  return schema;
}

/** A new string schema with the tag. */
export const string = (tag: Tag) => tagged(tag, z.string());

/** A part of an argument that is tagged, or that can hold text and is not. */
interface Part {
  tag: Tag | undefined;
  /** The values of this part in a value of the whole. */
  valuesIn(whole: unknown): unknown[];
}

function partsOf(schema: z.core.$ZodType): Part[] {
  const tag = TAGS.get(schema)?.tag;
  const whole: Part = { tag, valuesIn: (value) => [value ?? []].flat() };
  if (tag) return [whole];
  const below = (inner: z.core.$ZodType, pick: (value: unknown) => unknown[]) =>
    partsOf(inner).map((part) => ({ ...part, valuesIn: (value: unknown) => pick(value).flatMap(part.valuesIn) }));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return partsOf(schema.unwrap());
  if (schema instanceof z.ZodPipe) return partsOf(schema.out);
  if (schema instanceof z.ZodArray) return below(schema.element, whole.valuesIn);
  if (schema instanceof z.ZodObject) {
    return Object.entries(schema.shape).flatMap(([key, each]) => below(each, (value) => [Object(value)[key]]));
  }
  const holdsNoText = schema instanceof z.ZodNumber || schema instanceof z.ZodBoolean || schema instanceof z.ZodEnum;
  return holdsNoText ? [] : [whole];
}

/** The tags in a schema, with undefined for each part that can hold text and has none. */
export function tagsIn(schema: z.core.$ZodType): (Tag | undefined)[] {
  return partsOf(schema).map(({ tag }) => tag);
}

/** The strings in a parsed value that have the tag. */
export function textsTagged(tag: Tag, schema: z.core.$ZodType, value: unknown): string[] {
  const values = partsOf(schema).flatMap((part) => (part.tag === tag ? part.valuesIn(value) : []));
  return values.filter((each) => typeof each === "string");
}
