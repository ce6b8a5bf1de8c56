import { messageOf, PodbreakError } from "../../errors.js";
import type { Inspection } from "../../inspect/inspection.js";
import { servingListeners } from "../../inspect/processes/serving.js";
import { asBytes, HEADER } from "./choice.js";

const MAX_RESPONSE_BYTES = 64 * 1024;
/** These headers are dropped, since podbreak makes its own connection and sends a body whole. */
const CONNECTION_HEADER = /^(connection|keep-alive|content-length|transfer-encoding|expect|upgrade|accept-encoding)$/i;

export type Header = [name: string, value: string];

/** Each character of the path and of a header stands for one byte. */
export interface HttpRequest {
  method: string;
  path: string;
  headers: Header[];
  body?: Buffer;
  /** A captured request is sent without the default headers that a typed one gets. */
  isCaptured?: boolean;
}

/** What became of a request that podbreak sent. */
export interface Exchange {
  /** Whether podbreak stopped waiting before it was over. */
  isGivenUp?: boolean;
  request: HttpRequest;
  /** A sentence for the user, such as `GET / was answered with 200.` */
  outcome: string;
  response?: { status: number; location?: string; body: Buffer };
}

/** Reads `GET /orders/7`, or just the path. The headers and the body mean what they do to curl. */
export function parseRequest(text: string, headers: readonly string[] = [], body?: string): HttpRequest {
  const [, method = body === undefined ? "GET" : "POST", path] = /^(?:([A-Za-z]+)\s+)?(\/\S*)$/.exec(text.trim()) ?? [];
  if (!path) {
    throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a request.`, {
      hint: "Write it like 'GET /orders/7'.",
    });
  }
  return {
    method: method.toUpperCase(),
    path: asBytes(path),
    headers: headers.map(parseHeader),
    body: body === undefined ? undefined : Buffer.from(body),
  };
}

function parseHeader(text: string): Header {
  const [, name, value = ""] = HEADER.exec(text) ?? [];
  if (name && !/[^\P{Cc}\t]/u.test(value)) return [name, asBytes(value)];
  // It is not quoted, since it may be a credential with no name to mask it by.
  throw new PodbreakError("INVALID_ARGUMENT", "A header is not one line with a name, a colon and a value.", {
    hint: "Write it like 'Content-Type: application/json'.",
  });
}

export function headerOf({ headers }: Pick<HttpRequest, "headers">, name: string): string | undefined {
  return headers.find(([each]) => each.toLowerCase() === name)?.[1];
}

/** The request with the headers that any client would add. `accepted` are the application's patterns for `Host`. */
export function completed(request: HttpRequest, port: number, accepted: readonly string[]): HttpRequest {
  const takesLocal = accepted.length === 0 || accepted.some((each) => /^(\*|\.?localhost(:\d+)?)$/.test(each));
  const host = takesLocal ? `localhost:${port}` : (accepted[0] ?? "").replace(/^\*\./, "www.").replace(/^\./, "");
  const usual: Header[] = [["Host", host]];
  if (!request.isCaptured) usual.push(["User-Agent", "podbreak"], ["Accept", "*/*"]);
  if (!request.isCaptured && request.body) usual.push(["Content-Type", "application/x-www-form-urlencoded"]);
  const missing = usual.filter(([name]) => headerOf(request, name.toLowerCase()) === undefined);
  const given = request.headers.filter(
    ([name, value]) => !CONNECTION_HEADER.test(name) && (value || request.isCaptured),
  );
  const hasLength = request.body !== undefined || /^(POST|PUT|PATCH)$/.test(request.method);
  const length: Header[] = hasLength ? [["Content-Length", String(request.body?.length ?? 0)]] : [];
  return { ...request, headers: [...missing, ...given, ...length, ["Connection", "close"]] };
}

export function escapedPath(path: string): string {
  return path.replace(/[^\x21-\x7e]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`);
}

/** The port that the service answers on: one that its processes listen on, and by preference one that it declares. */
export function servicePort({ instance, listeners, processes }: Inspection): number {
  const held = servingListeners(processes, listeners);
  // Docker's DNS resolver listens in every container of a user-defined network.
  const ports = (held.length > 0 ? held : listeners.filter(({ host }) => host !== "127.0.0.11")).map(
    ({ port }) => port,
  );
  const port = instance.config.ports.find(({ container }) => ports.includes(container))?.container ?? ports[0];
  if (port !== undefined) return port;
  throw new PodbreakError("INVALID_ARGUMENT", `The service in ${instance.name} listens on no TCP port.`, {
    hint: "Leave the request out, and send it yourself while podbreak waits.",
  });
}

/** Sends a request through the relay. Resolves once it has been served, has failed or the signal aborts. */
export async function sendRequest(
  inspection: Inspection,
  port: number,
  what: HttpRequest,
  signal: AbortSignal,
): Promise<Exchange> {
  const { request } = await import("node:http");
  const { channel, joined } = inspection.relay.startDialing(port, signal);
  const [method, path] = [what.method, escapedPath(what.path)];
  const exchange = new Promise<Exchange>((resolve) => {
    const finish = (outcome: string, response?: Exchange["response"]) =>
      resolve({ request: what, outcome: `${method} ${path} ${outcome}.`, response, isGivenUp: signal.aborted });
    request({ method, path, headers: what.headers.flat(), signal, createConnection: () => channel }, (response) => {
      const { statusCode: status = 0, headers } = response;
      let body = Buffer.alloc(0);
      response
        .on("error", () => {})
        .on("data", (chunk: Buffer) => {
          if (body.length < MAX_RESPONSE_BYTES) body = Buffer.concat([body, chunk]);
        })
        .once("close", () => finish(`was answered with ${status}`, { status, location: headers.location, body }));
    })
      .on("error", (error) =>
        finish(signal.aborted ? "had brought no answer when podbreak stopped waiting" : `failed: ${messageOf(error)}`),
      )
      .end(what.body);
  });
  await joined;
  return exchange;
}
