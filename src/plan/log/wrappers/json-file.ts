import * as z from "zod";
import { jsonIn } from "../records/json.js";
import type { Wrapper } from "./wrapper.js";

const Entry = z.object({ log: z.string(), stream: z.string(), time: z.string().optional() });

/** Docker's own log file. An entry with no line end is a part of a line. */
export const jsonFile: Wrapper = (line) => {
  if (!/^\{ ?"(?:log|stream)":/.test(line.text)) return false;
  const entry = Entry.safeParse(jsonIn(line.text)).data;
  if (!entry) return false;
  line.time ??= entry.time;
  line.stream = entry.stream;
  line.partial = !entry.log.endsWith("\n");
  line.text = line.partial ? entry.log : entry.log.slice(0, -1);
  return true;
};
