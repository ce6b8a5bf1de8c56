import type { IncomingMessage, ServerResponse } from "node:http";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { Refusal } from "./access.js";

export const MAX_CLIENTS = 64;
export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

interface Client {
  transport: StreamableHTTPServerTransport;
  openRequests: number;
}

/** The MCP sessions, which approval and cancellation need. They hold no debug session, so losing one costs little. */
export class Clients {
  /** The least recently used first. */
  private readonly byId = new Map<string, Client>();

  constructor(private readonly newServer: () => Server) {}

  async serve(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> {
    const id = request.headers["mcp-session-id"];
    if (typeof id !== "string") return this.startSession(request, response);
    const client = this.byId.get(id);
    if (!client) return { status: 404, message: "This MCP session has ended. Initialize a new one." };
    this.byId.delete(id);
    this.byId.set(id, client);
    client.openRequests++;
    response.once("close", () => client.openRequests--);
    await client.transport.handleRequest(request, response);
    return undefined;
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.byId.values()].map(({ transport }) => transport.close()));
  }

  /** Many clients never end their session, so at the limit the least recently used one is closed. */
  private async startSession(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> {
    const unused = () => [...this.byId.values()].find(({ openRequests }) => openRequests === 0);
    if (this.byId.size >= MAX_CLIENTS && !unused()) {
      return { status: 503, message: `LIMIT_EXCEEDED: at most ${MAX_CLIENTS} clients can be connected.` };
    }
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      maxRequestBodySize: MAX_REQUEST_BYTES,
      onsessioninitialized: (id) => {
        if (this.byId.size >= MAX_CLIENTS) void unused()?.transport.close();
        this.byId.set(id, { transport, openRequests: 0 });
      },
    });
    transport.onclose = () => this.byId.delete(transport.sessionId ?? "");
    await this.newServer().connect(transport);
    await transport.handleRequest(request, response);
    if (transport.sessionId === undefined) await transport.close(); // it was no `initialize`, and has been refused
    return undefined;
  }
}
