import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import type { RawPage, RawVariable } from "../protocol.js";
import type { DebugpyClient } from "./client.js";

const VALUE_CHARS = 200;
const RESULT_CHARS = 4000;
const PAGE_CHARS = 8000;

const Value = z.object({ type: z.string().nullish(), variablesReference: z.int().default(0) });
const Listed = z.object({ variables: z.array(Value.extend({ name: z.string(), value: z.string() })) });
const Evaluated = Value.extend({ result: z.string() });
const Completions = z.object({ targets: z.array(z.object({ label: z.string() })) });
const Scopes = z.object({ scopes: z.array(z.object({ name: z.string(), variablesReference: z.int() })) });

/** debugpy's own groups. In a scope, functions and classes are variables like any other. */
const GROUP = /^(special|function|class|protected) variables$/;

export interface Span {
  start: number;
  count: number;
}

export async function listScope(
  client: DebugpyClient,
  frameId: number,
  scope: string,
  span: Span,
  signal?: AbortSignal,
) {
  const { scopes } = await client.ask("scopes", { frameId }, Scopes, signal);
  const wanted = scopes.find(({ name }) => name.toLowerCase() === scope);
  return page(wanted ? await children(client, wanted.variablesReference, true, signal) : [], span);
}

export async function listChildren(client: DebugpyClient, ref: number, span: Span, signal?: AbortSignal) {
  return page(await children(client, ref, false, signal), span);
}

/** Null for statements, and for `None`, which debugpy does not tell from them. */
export async function evaluate(client: DebugpyClient, frameId: number, expression: string, signal?: AbortSignal) {
  const { success, message, body } = await client.request("evaluate", { frameId, expression, context: "repl" }, signal);
  const value = Evaluated.safeParse(body).data;
  if (success && value) return value.type ? described("", value.result, value, RESULT_CHARS) : null;
  const lastLine = (message ?? value?.result ?? "").trim().split("\n").at(-1);
  throw new PodbreakError("EVALUATION_FAILED", lastLine || "It failed.", { hint: "The stop still holds." });
}

export async function complete(client: DebugpyClient, frameId: number, text: string, signal?: AbortSignal) {
  const line = text.slice(text.lastIndexOf("\n") + 1);
  const { targets } = await client.ask(
    "completions",
    { frameId, text: line, column: line.length + 1 },
    Completions,
    signal,
  );
  return targets.map(({ label }) => label);
}

async function children(
  client: DebugpyClient,
  ref: number,
  isScope: boolean,
  signal?: AbortSignal,
): Promise<RawVariable[]> {
  const { variables } = await client.ask("variables", { variablesReference: ref }, Listed, signal);
  const lists = variables.map(async ({ name, value, ...rest }) => {
    const group = GROUP.exec(name)?.[1];
    if (group === undefined) return name === "len()" ? [] : [described(unpadded(name), value, rest, VALUE_CHARS)];
    const isShown = group === "protected" || (isScope && group !== "special");
    return isShown ? children(client, rest.variablesReference, false, signal) : [];
  });
  return (await Promise.all(lists)).flat();
}

/** debugpy pads a list's indexes with zeros. */
const unpadded = (name: string) => name.replace(/^0+(?=\d+$)/, "");

function described(
  name: string,
  text: string,
  { type, variablesReference }: z.infer<typeof Value>,
  limit: number,
): RawVariable {
  return {
    name,
    value: text.length > limit ? `${text.slice(0, limit)}...` : text,
    type: type ?? "",
    ...(variablesReference > 0 && { ref: variablesReference }),
    ...(text.length > limit && { truncated: true }),
  };
}

function page(all: RawVariable[], { start, count }: Span): RawPage {
  let size = 0;
  const variables = all.slice(start, start + count).filter(({ name, value }, index) => {
    size += name.length + value.length;
    return index === 0 || size <= PAGE_CHARS;
  });
  const end = start + variables.length;
  return { variables, next: end < all.length ? end : null };
}
