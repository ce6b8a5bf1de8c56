import { messageOf, PodbreakError } from "../errors.js";
import type { Inspection } from "../inspect/inspection.js";
import { servingListeners } from "../inspect/processes/serving.js";

export interface HttpRequest {
  method: string;
  path: string;
}

/** Reads `GET /orders/7`, or just the path. */
export function parseRequest(text: string): HttpRequest {
  const [, method = "GET", path] = /^(?:([A-Za-z]+)\s+)?(\/\S*)$/.exec(text.trim()) ?? [];
  if (path) return { method: method.toUpperCase(), path: path.replace(/[^\x21-\x7e]+/g, encodeURIComponent) };
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a request.`, {
    hint: "Write it like 'GET /orders/7'.",
  });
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
    hint: "Leave the request out, and send it yourself while the snapshot waits.",
  });
}

/** Sends a request with no body through the relay. Resolves to its outcome in words once it has been served. */
export async function sendRequest(
  inspection: Inspection,
  port: number,
  what: HttpRequest,
  signal: AbortSignal,
): Promise<string> {
  const { request } = await import("node:http");
  const connection = await inspection.relay.dial(port, signal);
  const headers = { Host: `localhost:${port}`, "User-Agent": "podbreak", Connection: "close" };
  return new Promise((resolve) => {
    const finish = (outcome: string) => resolve(`${what.method} ${what.path} ${outcome}.`);
    request({ ...what, headers, signal, createConnection: () => connection }, (response) => {
      response
        .on("error", () => {})
        .once("close", () => finish(`was answered with ${response.statusCode}`))
        .resume();
    })
      .on("error", (error) => finish(signal.aborted ? "has not been answered" : `failed: ${messageOf(error)}`))
      .end();
  });
}
