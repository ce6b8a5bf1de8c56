import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { messageOf, PodbreakError } from "../../errors.js";
import { listenOn } from "../../listening.js";
import { type Access, type Refusal, refusalOf } from "./access.js";
import { Clients } from "./clients.js";

const PATH = "/mcp";
/** JSON-RPC's code for an error that is the server's own. */
const SERVER_ERROR = -32000;

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

/** Serves Streamable HTTP. Each client gets an MCP server of its own. */
export async function listen(
  options: Access & { bind: string; port: number },
  newServer: () => Server,
): Promise<HttpServer> {
  const host = options.bind.includes(":") ? `[${options.bind}]` : options.bind;
  const isEveryAddress = ["0.0.0.0", "::"].includes(options.bind);
  const access = { token: options.token, hosts: isEveryAddress ? options.hosts : [host, ...options.hosts] };
  const clients = new Clients(newServer);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> {
    const refusal = refusalOf(request.headers, access);
    if (refusal) return refusal;
    if (request.url?.replace(/\/?(\?.*)?$/, "") !== PATH) return { status: 404, message: `MCP is served at ${PATH}.` };
    return clients.serve(request, response);
  }

  const http = createServer(async (request, response) => {
    const refusal = await serve(request, response).catch(() => ({ status: 500, message: "The request failed." }));
    if (refusal) refuse(response, refusal);
  });
  const port = await listenOn(http, options.port, options.bind).catch((cause) => {
    throw new PodbreakError("INVALID_ARGUMENT", `Cannot listen on ${host}:${options.port}: ${messageOf(cause)}.`, {
      hint: "Choose another port or address, or any free port with --http 0.",
    });
  });
  return {
    url: `http://${isEveryAddress ? "localhost" : host}:${port}${PATH}`,
    async close() {
      http.close();
      await clients.closeAll();
      http.closeAllConnections();
    },
  };
}

function refuse(response: ServerResponse, { status, message }: Refusal): void {
  if (response.headersSent) return void response.destroy();
  const challenge = status === 401 && { "WWW-Authenticate": "Bearer" };
  response.writeHead(status, { "Content-Type": "application/json", Connection: "close", ...challenge });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: SERVER_ERROR, message } }));
}
