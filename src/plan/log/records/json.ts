/** A structured record's values by dotted name. A name can repeat. */
export type Fields = [name: string, value: unknown][];

export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A shorter indented line that ends in a dictionary is taken for a traceback's source line. */
const MAX_SOURCE_CHARS = 200;

/** The fields of a line that is a JSON object, or ends in one. */
export function jsonFields(text: string): Fields | undefined {
  const mayBeSource = text.startsWith(" ") && text.length < MAX_SOURCE_CHARS;
  const start = text.startsWith("{") ? 0 : text.endsWith("}") && !mayBeSource ? text.indexOf('{"') : -1;
  const value = start < 0 ? undefined : jsonIn(text.slice(start, text.lastIndexOf("}") + 1));
  if (!isObject(value)) return undefined;
  const fields: Fields = start > 0 ? [["message", text.slice(0, start)]] : [];
  flatten(value, "", fields, 0);
  return fields;
}

export function fieldsOf(value: object): Fields {
  const fields: Fields = [];
  flatten(value, "", fields, 0);
  return fields;
}

function flatten(value: unknown, name: string, fields: Fields, depth: number): void {
  if (depth > 12) return;
  if (Array.isArray(value)) {
    if (value.every((item) => typeof item === "string")) fields.push([name, value.join("\n")]);
    else if (isObject(value[0]) && "exc_type" in value[0]) fields.push([name, value]);
    else for (const item of value) flatten(item, name, fields, depth + 1);
  } else if (!isObject(value)) {
    if (value !== null && value !== undefined) fields.push([name, value]);
  } else if (typeof value.key === "string" && isObject(value.value)) {
    // An attribute in OpenTelemetry's wire format: {"key": "url.path", "value": {"stringValue": "/"}}.
    fields.push([value.key, Object.values(value.value)[0]]);
  } else {
    for (const key in value) flatten(value[key], name === "" ? key : dotted(name, key), fields, depth + 1);
  }
}

const MAX_NAMES = 2000;
const names = new Map<string, Map<string, string>>();
let nameCount = 0;

/** Gives the same string each time, which is much quicker to look up than one that has just been joined. */
function dotted(parent: string, key: string): string {
  const known = names.get(parent)?.get(key);
  if (known !== undefined) return known;
  const name = `${parent}.${key}`;
  if (name.length < 200 && nameCount++ < MAX_NAMES) names.set(parent, (names.get(parent) ?? new Map()).set(key, name));
  return name;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
