import { once } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import WebSocket from "ws";
import type * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { unlessAborted } from "../../waiting.js";
import { Throttled } from "../throttling.js";
import { ClusterConnection } from "./connection.js";
import type { Cluster } from "./kubeconfig.js";
import { answerTo, startRequest } from "./network/agent.js";
import { type Attempt, refusal } from "./refusal.js";

export interface ApiRequest {
  /** Unset for Kubernetes' core API group. */
  group?: "apps" | "batch";
  /** Unset for all namespaces. */
  namespace?: string;
  resource: string;
  name?: string;
  subresource?: string;
  query?: Record<string, string | number | boolean | readonly string[] | undefined>;
  /** Asks for the object's metadata alone. */
  metadataOnly?: boolean;
  /** Makes the request a strategic merge patch. */
  patch?: object;
  /** Makes the request create this object. */
  create?: object;
  /** Makes the request delete the object. */
  remove?: boolean;
}

/** Load balancers drop a connection that is silent for a minute. */
const PING_INTERVAL_MS = 20_000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

function verbOf({ patch, create, remove, name }: ApiRequest): string {
  return patch ? "patch" : create ? "create" : remove ? "delete" : name ? "get" : "list";
}

/** The three ways to talk to the API server: for an object, a stream of bytes, or a WebSocket. */
export class Api {
  private readonly connection: ClusterConnection;

  constructor(
    readonly cluster: Cluster,
    patienceS?: number,
  ) {
    this.connection = new ClusterConnection(cluster, patienceS);
  }

  /** Opens connections for that many streams that are about to be asked for. Streams cannot share a connection. */
  expect(streams: number): void {
    this.connection.expect(streams);
  }

  async json<Value>(request: ApiRequest, schema: z.ZodType<Value>, signal: AbortSignal): Promise<Value> {
    const response = await this.stream(request, signal);
    const body = await text(response).catch((error: unknown) => Promise.reject(this.failure(error, signal)));
    try {
      return schema.parse(JSON.parse(body));
    } catch (cause) {
      throw new PodbreakError("RUNTIME_UNREACHABLE", `${this.cluster.server} does not answer as Kubernetes does.`, {
        hint: `Check the server address of context "${this.cluster.context}".`,
        cause,
      });
    }
  }

  /** The body of a successful answer. The signal covers all of it. */
  stream(request: ApiRequest, signal: AbortSignal): Promise<IncomingMessage> {
    return this.connection.send(async ({ options, deadline, onRequest }) => {
      const { patch, create, remove, metadataOnly } = request;
      const body = patch ?? create;
      const headers = {
        ...options.headers,
        ...(metadataOnly && { accept: METADATA_ONLY }),
        ...(body && { "content-type": patch ? "application/strategic-merge-patch+json" : "application/json" }),
      };
      const method = patch ? "PATCH" : create ? "POST" : remove ? "DELETE" : "GET";
      const call = startRequest(this.urlOf(request), { ...options, method, headers, signal });
      onRequest(call);
      const response = await answerTo(call, body && JSON.stringify(body), deadline);
      if ([200, 201, 202].includes(response.statusCode ?? 0)) return response;
      throw await unlessAborted(this.refused(request, response), deadline).finally(() => response.destroy());
    }, signal);
  }

  /** An open WebSocket, paused so that no message is missed. It emits no unhandled `error`. The signal covers the start. */
  socket(request: ApiRequest, protocols: string[], signal: AbortSignal): Promise<WebSocket> {
    return this.connection.send(async ({ options, deadline, onRequest }) => {
      // The two option types differ only in how they spell header values.
      const socket = new WebSocket(this.urlOf(request), protocols, {
        ...(options as WebSocket.ClientOptions),
        perMessageDeflate: false,
        finishRequest: (call: ClientRequest) => onRequest(call.end()),
      });
      socket.on("error", () => {}).once("open", () => socket.pause());
      const refused = new Promise<never>((_, reject) => {
        socket.once("unexpected-response", (_call, response) => this.refused(request, response).then(reject, reject));
      });
      try {
        await Promise.race([once(socket, "open", { signal: deadline }), refused]);
      } catch (error) {
        socket.terminate();
        throw deadline.aborted ? deadline.reason : error;
      }
      const pings = setInterval(() => socket.ping(), PING_INTERVAL_MS).unref();
      return socket.once("close", () => clearInterval(pings));
    }, signal);
  }

  /** Turns whatever broke a request or its answer into a `PodbreakError`. */
  failure(error: unknown, signal: AbortSignal): PodbreakError {
    return this.connection.failure(error, signal);
  }

  private urlOf({ group, namespace, resource, name, subresource, query = {} }: ApiRequest): URL {
    const segments = [
      ...(group ? ["apis", group, "v1"] : ["api", "v1"]),
      ...(namespace ? ["namespaces", namespace] : []),
      ...[resource, name, subresource].filter((segment) => segment !== undefined),
    ];
    const url = new URL(`${this.cluster.server}/${segments.map(encodeURIComponent).join("/")}`);
    for (const [key, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(key, String(value));
    }
    return url;
  }

  private async refused(request: ApiRequest, response: IncomingMessage): Promise<Error> {
    const attempt: Attempt = {
      verb: verbOf(request),
      resource: request.subresource ? `${request.resource}/${request.subresource}` : request.resource,
      namespace: request.namespace,
      context: this.cluster.context,
    };
    const { statusCode: status = 0, headers } = response;
    const body = await text(response);
    return Throttled.from(status, headers["retry-after"]) ?? refusal(attempt, status, body);
  }
}
