/** A request that the agent saw: as it is shown, and as it is sent again. */
import type { RawRequest } from "../../agent/request-protocol.js";
import { cut } from "../../cut.js";
import type { Request, Response } from "../shapes.js";
import { type Exchange, escapedPath, type Header, type HttpRequest } from "./sending.js";

/** On a request that podbreak sends, so that the agent can tell it from others. */
export const OWN_HEADER = "x-podbreak";

const BODY_CHARS = 2000;
const RESPONSE_CHARS = 1000;
const HEADER_CHARS = 200;
const PATH_CHARS = 500;
const MAX_HEADERS = 30;
/** This much of a body is masked before it is cut to the shown length, so that a secret at the cut is found whole. */
const MASKED_CHARS = 16_000;

/** Returns the value with the secrets in it hidden. */
export type Mask = <T>(value: T) => T;

export const milliseconds = (seconds: number) => Math.round(seconds * 100_000) / 100;

/** The request as it can be sent again. */
export function original({ method, target, headers, body }: RawRequest): HttpRequest {
  return {
    method,
    path: target,
    headers: headers.filter(({ name }) => name !== OWN_HEADER).map(({ name, value }): Header => [name, value]),
    body: body ? Buffer.from(body, "latin1") : undefined,
    isCaptured: true,
  };
}

export function shownRequest(id: string, raw: RawRequest, mask: Mask): Request {
  const { method, path, headers, body = "" } = original(raw);
  const joined = new Map<string, string>();
  for (const [name, bytes] of headers) {
    const value = Buffer.from(bytes, "latin1").toString();
    joined.set(name, joined.has(name) ? `${joined.get(name)}, ${value}` : value);
  }
  const whole = mask({ path: escapedPath(path), headers: Object.fromEntries(joined), body: startOf(body) });
  const listed = Object.entries(whole.headers).slice(0, MAX_HEADERS);
  const shown = {
    path: cut(whole.path, PATH_CHARS),
    headers: Object.fromEntries(listed.map(([name, value]) => [cut(name, HEADER_CHARS), cut(value, HEADER_CHARS)])),
    body: cut(whole.body, BODY_CHARS),
  };
  const isCut = !raw.is_whole || JSON.stringify(shown) !== JSON.stringify(whole);
  return {
    id,
    method,
    ...shown,
    status: raw.status,
    duration_ms: milliseconds(raw.seconds),
    ...(isCut && { truncated: true }),
  };
}

export function shownResponse({ status, body }: NonNullable<Exchange["response"]>, mask: Mask): Response {
  return { status, body: cut(mask(startOf(body)), RESPONSE_CHARS) };
}

const startOf = (body: Buffer | string) => cut(body.toString(), MASKED_CHARS);
