import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import WebSocket from "ws";
import type * as z from "zod";
import { messageOf, PodbreakError, toPodbreakError } from "../../errors.js";
import { unlessAborted, withDeadline } from "../../waiting.js";
import type { Cluster } from "./kubeconfig.js";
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

/** How long the API server may take to begin an answer, so that a dead address is reported within 10 s. */
const READ_LIMIT_S = 6;
/** The same where it must first hear from a node or an admission webhook. */
const RELAYED_LIMIT_S = 30;
/** Load balancers drop a connection that is silent for a minute. */
const PING_INTERVAL_MS = 20_000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

function verbOf({ patch, create, remove, name }: ApiRequest): string {
  return patch ? "patch" : create ? "create" : remove ? "delete" : name ? "get" : "list";
}

/**
 * The three ways to talk to the API server. The client library supplies the credentials, but its own calls cannot
 * be aborted, have no back-pressure, and lose the reason when a stream is refused.
 */
export class Api {
  constructor(readonly cluster: Cluster) {}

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
    return this.begin(request, signal, async (url, options, patience) => {
      const { patch, create, remove, metadataOnly } = request;
      const body = patch ?? create;
      const headers = {
        ...options.headers,
        ...(metadataOnly && { accept: METADATA_ONLY }),
        ...(body && { "content-type": patch ? "application/strategic-merge-patch+json" : "application/json" }),
      };
      const method = patch ? "PATCH" : create ? "POST" : remove ? "DELETE" : "GET";
      const call = (url.protocol === "http:" ? http : https).request(url, { ...options, method, headers, signal });
      // A later failure also reaches the response, whose reader reports it.
      call.on("error", () => {}).end(body && JSON.stringify(body));
      patience.addEventListener("abort", () => call.destroy(patience.reason));
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        call.once("response", resolve).once("error", reject);
      });
      if (![200, 201, 202].includes(response.statusCode ?? 0)) throw await this.refused(request, response);
      return response;
    });
  }

  /** An open WebSocket, paused so that no message is missed. It emits no unhandled `error`. The signal covers the start. */
  socket(request: ApiRequest, protocols: string[], signal: AbortSignal): Promise<WebSocket> {
    return this.begin(request, signal, async (url, options, patience) => {
      // The two option types differ only in how they spell header values and nulls.
      const socket = new WebSocket(url, protocols, {
        ...(options as WebSocket.ClientOptions),
        perMessageDeflate: false,
      });
      socket.on("error", () => {}).once("open", () => socket.pause());
      const refused = new Promise<never>((_, reject) => {
        socket.once("unexpected-response", (_call, response) => this.refused(request, response).then(reject, reject));
      });
      try {
        await Promise.race([once(socket, "open", { signal: patience }), refused]);
      } catch (error) {
        socket.terminate();
        throw patience.aborted ? patience.reason : error;
      }
      const pings = setInterval(() => socket.ping(), PING_INTERVAL_MS).unref();
      return socket.once("close", () => clearInterval(pings));
    });
  }

  /** Gives a code to whatever broke a request or its answer. */
  failure(error: unknown, signal: AbortSignal): PodbreakError {
    if (signal.aborted) return toPodbreakError(signal.reason);
    if (error instanceof PodbreakError) return error;
    const { server, context } = this.cluster;
    // With several addresses to try, Node reports an AggregateError that has no message.
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error).trim();
    return new PodbreakError("RUNTIME_UNREACHABLE", `Cannot reach the cluster at ${server}: ${reason}`, {
      hint: `Check that context "${context}" is the right one, and that \`kubectl --context ${context} get pods\` works.`,
      details: { server, context },
      cause: error,
    });
  }

  /** `send` must give up when `patience` aborts, which it no longer does once `send` has returned. */
  private async begin<Answer>(
    request: ApiRequest,
    signal: AbortSignal,
    send: (url: URL, options: RequestOptions, patience: AbortSignal) => Promise<Answer>,
  ): Promise<Answer> {
    const limitS = request.subresource || request.create || request.remove ? RELAYED_LIMIT_S : READ_LIMIT_S;
    const silence = () => new Error(`no answer in ${limitS} s`);
    try {
      // A credential plugin may wait for a login in the browser, so the limit starts after it.
      const options = await unlessAborted(this.cluster.requestOptions(), signal);
      return await withDeadline(limitS, silence, signal, (patience) => send(this.urlOf(request), options, patience));
    } catch (error) {
      throw this.failure(error, signal);
    }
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

  private async refused(request: ApiRequest, response: IncomingMessage): Promise<PodbreakError> {
    const attempt: Attempt = {
      verb: verbOf(request),
      resource: request.subresource ? `${request.resource}/${request.subresource}` : request.resource,
      namespace: request.namespace,
      context: this.cluster.context,
    };
    return refusal(attempt, response.statusCode ?? 0, await text(response));
  }
}
