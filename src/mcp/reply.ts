import { sep } from "node:path";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { escapedJson } from "../escaping.js";
import type { Operation } from "../toolkit/operation.js";
import type { Result } from "../toolkit/result.js";
import { bytesOf, cutToFit } from "./size.js";

/** Bytes in a reply, its text and its structured copy together. Some clients refuse a result of over 25,000 tokens. */
export const USUAL_REPLY_BYTES = 48_000;
/** The same, for a call that asks for more than its tool's default amount. */
export const LARGE_REPLY_BYTES = 512_000;

/** Kept back for the JSON-RPC message around a reply. */
const MESSAGE_BYTES = 200;
const NAMED_CUTS = 10;

export interface ToolCall {
  operation?: Operation;
  input: Record<string, unknown>;
  /** The checkout that the call worked in. */
  checkout?: string;
  /** The server's own limit, which then holds for every call. */
  maxBytes?: number;
}

/** A masked result as a client gets it. One that is too large is cut, and says so. */
export function replyTo(call: ToolCall, result: Result): CallToolResult {
  const { operation, input, checkout } = call;
  const { limit, advice } = limitOf(call);
  let reply = replyOf(result, checkout);
  // How much a cut saves in the text depends on what has to be escaped there, so it can take a few tries.
  for (let room = bytesOf(result); bytesOf(reply) > limit - MESSAGE_BYTES && room > 0; ) {
    room = Math.floor(room * ((limit - MESSAGE_BYTES) / bytesOf(reply)) * 0.98);
    const { value, cut } = cutToFit(result, room);
    const note = `The reply was over ${limit / 1000} KB, so these were cut: ${cut.slice(0, NAMED_CUTS).join(", ")}. ${advice}`;
    const cursors = value.ok && operation?.afterCut?.(value, result, input);
    reply = replyOf({ ...value, ...cursors, truncated: true, notes: [...value.notes, note] }, checkout);
  }
  return reply;
}

function limitOf({ operation, input, maxBytes }: ToolCall): { limit: number; advice: string } {
  const name = operation?.amount;
  const advice = "Ask for less. The server's --max-result sets the limit.";
  if (maxBytes !== undefined || name === undefined) return { limit: maxBytes ?? USUAL_REPLY_BYTES, advice };
  const usual = Number(operation?.input.partial().parse({})[name] ?? 0);
  if (Number(input[name]) > usual) return { limit: LARGE_REPLY_BYTES, advice };
  const more = usual > 0 ? `a ${name} above ${usual}` : name;
  return {
    limit: USUAL_REPLY_BYTES,
    advice: `Ask for less, or for up to ${LARGE_REPLY_BYTES / 1000} KB with ${more}.`,
  };
}

function replyOf(result: Result, checkout: string | undefined): CallToolResult {
  const text = escapedJson(checkout === undefined ? result : withShortPaths(result, checkout));
  return { content: [{ type: "text", text }], structuredContent: result, isError: !result.ok };
}

/** Names the checkout once, where it would be repeated. Tools take a path in either form. */
function withShortPaths(result: Result, checkout: string): object {
  const prefix = checkout.endsWith(sep) ? checkout : checkout + sep;
  let count = 0;
  const short = JSON.stringify(result, (key, value) => {
    if (key !== "file" || typeof value !== "string" || !value.startsWith(prefix)) return value;
    count += 1;
    return value.slice(prefix.length);
  });
  return count > 1 ? { ok: result.ok, files_relative_to: checkout, ...JSON.parse(short) } : result;
}
