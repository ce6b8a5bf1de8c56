import * as z from "zod";

/** Go writes an empty list as `null`, or leaves it out. */
export const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
