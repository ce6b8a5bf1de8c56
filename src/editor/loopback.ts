import { createServer, type Server, type Socket } from "node:net";
import { DapConnection } from "../dap/connection.js";
import type { DapRequest } from "../dap/messages.js";
import { messageOf, PodbreakError } from "../errors.js";
import { listenOn } from "../listening.js";
import { HOST } from "./launch-configuration.js";

export const MAX_CONNECTIONS = 16;
/** A connection that has sent no request by then is no editor. */
export const SILENCE_MS = 10_000;

type OnEditor = (connection: DapConnection, first: DapRequest) => void;

/** A loopback port for editors. Nothing happens before a first request, so a check of the port goes unnoticed. */
export class EditorPort {
  private readonly connections = new Set<DapConnection>();

  private constructor(
    private readonly server: Server,
    readonly port: number,
    onEditor: OnEditor,
  ) {
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (socket) => this.accept(socket, onEditor)).on("error", () => {});
  }

  /** Takes any free port if that one is taken. */
  static async open(port: number, onEditor: OnEditor): Promise<EditorPort> {
    const server = createServer({ noDelay: true });
    const opened = await listenOn(server, port, HOST)
      .catch(() => listenOn(server, 0, HOST))
      .catch((cause) => {
        const hint = "Check that this machine allows listening on loopback.";
        throw new PodbreakError("FORBIDDEN", `No port could be opened for editors: ${messageOf(cause)}`, {
          hint,
          cause,
        });
      });
    return new EditorPort(server, opened, onEditor);
  }

  close(): void {
    this.server.close();
    for (const connection of this.connections) connection.close();
  }

  private accept(socket: Socket, onEditor: OnEditor): void {
    const connection = new DapConnection(socket, "The editor");
    const silence = setTimeout(() => connection.close(), SILENCE_MS).unref();
    this.connections.add(connection);
    connection.once("close", () => this.connections.delete(connection));
    connection.once("request", (first) => {
      clearTimeout(silence);
      onEditor(connection, first);
    });
  }
}
