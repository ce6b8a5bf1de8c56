import { type Fields, fieldsOf } from "../records/json.js";
import { mayDescribeFailure } from "../records/structured.js";
import { readableTime } from "../times.js";
import type { Entry } from "./entry.js";

/** The names that viewers give their columns, the likeliest first. */
const MESSAGE = [
  /^(?:textpayload|message)$/,
  /^(?:line|log|content|msg|raw|body|text)$/,
  /^(?:log(?:entry|message|line|s)|resultdescription|entry|event|output)$/,
];
const TIME = [/^tsns$/, /^(?:timestamp|realtimetimestamp)$/, /^(?:time|datetime|date|ts|timegenerated|time\w{0,9})$/];
const ORIGIN = [/^pod(?:name)?$/, /^container(?:name)?$/, /^(?:service(?:name)?|logstream(?:name)?|app)$/];

const plainName = (name: string) =>
  name
    .slice(name.lastIndexOf(".") + 1)
    .toLowerCase()
    .replace(/[^a-z]/g, "");

/** Where a row has its text, its time and its source, by index; -1 for what it lacks. */
export interface Columns {
  names: readonly string[];
  message: number;
  time: number;
  origin: number;
}

export function columnsOf(names: readonly string[]): Columns {
  const plain = names.map(plainName);
  const find = (patterns: readonly RegExp[]) =>
    patterns.map((pattern) => plain.findIndex((name) => pattern.test(name))).find((index) => index >= 0) ?? -1;
  return { names, message: find(MESSAGE), time: find(TIME), origin: find(ORIGIN) };
}

/** A row's text, and then its other cells as a structured record, if they may name a request or hold a traceback. */
export function entriesOfRow(cells: readonly unknown[], columns: Columns): Entry[] {
  const textAt = (index: number) =>
    cells[index] === undefined || cells[index] === "" ? undefined : String(cells[index]);
  const [text, stamp, origin] = [columns.message, columns.time, columns.origin].map(textAt);
  const others: Fields = [];
  for (const [index, name] of columns.names.entries())
    if (index !== columns.message && textAt(index) !== undefined) others.push([name, cells[index]]);
  return entriesOf(text, others, { origin, time: stamp && readableTime(stamp) });
}

/** The same for an object, whose nested fields are its columns. */
export function entriesOfObject(object: object, known: Omit<Entry, "text"> = {}): Entry[] {
  const fields = fieldsOf(object);
  const entries = entriesOfRow(
    fields.map(([, value]) => value),
    columnsOf(fields.map(([name]) => name)),
  );
  return entries.map(({ text, origin, time }) => ({ text, origin: known.origin ?? origin, time: known.time ?? time }));
}

function entriesOf(text: string | undefined, others: Fields, source: Omit<Entry, "text">): Entry[] {
  const record = mayDescribeFailure(others) ? JSON.stringify(Object.fromEntries(others)) : undefined;
  if (record === undefined) return [{ text: text ?? "", ...source }];
  return [...(text === undefined ? [] : [text]), record].map((each) => ({ text: each, ...source }));
}
