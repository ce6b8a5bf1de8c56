import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { DapConnection } from "../dap/connection.js";
import type { Session } from "../debugger/session.js";
import { messageOf, PodbreakError } from "../errors.js";
import { Editor } from "./editor.js";
import { HOST } from "./launch-configuration.js";

export const MAX_CONNECTIONS = 16;
/** A connection that has sent no request by then is no editor. */
export const SILENCE_MS = 10_000;

/** One loopback port on which any number of editors can debug a session. */
export class EditorEndpoint {
  readonly port: number;
  private readonly connections = new Set<DapConnection>();
  private readonly editors = new Set<Editor>();
  private lastEditor = 0;

  private constructor(
    private readonly server: Server,
    private readonly session: Session,
    private readonly onConfigured: () => Promise<void>,
  ) {
    // A TCP server that is listening always has this form of address.
    this.port = (server.address() as AddressInfo).port;
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (socket) => this.accept(socket)).on("error", () => {});
  }

  /** Takes any free port if that one is taken. `onConfigured` runs whenever an editor has set its first breakpoints. */
  static async open(session: Session, port: number, onConfigured = async () => {}): Promise<EditorEndpoint> {
    const server = await listen(port)
      .catch(() => listen(0))
      .catch((cause) => {
        const hint = "Check that this machine allows listening on loopback.";
        throw new PodbreakError("FORBIDDEN", `No port could be opened for editors: ${messageOf(cause)}`, {
          hint,
          cause,
        });
      });
    return new EditorEndpoint(server, session, onConfigured);
  }

  get hasEditors(): boolean {
    return this.editors.size > 0;
  }

  /** Tells each editor that the session is over. */
  close(): void {
    this.server.close();
    for (const editor of this.editors) editor.dismiss();
    for (const connection of this.connections) connection.close();
  }

  /** Nothing happens to the session before a first request, so a check of the port goes unnoticed. */
  private accept(socket: Socket): void {
    const connection = new DapConnection(socket, "The editor");
    const silence = setTimeout(() => connection.close(), SILENCE_MS).unref();
    this.connections.add(connection);
    connection.once("close", () => this.connections.delete(connection));
    connection.once("request", (first) => {
      clearTimeout(silence);
      // An editor is the user's own window, and shows what a local debugger would.
      const options = { name: `editor ${++this.lastEditor}`, masked: false, onConfigured: this.onConfigured };
      const editor = new Editor(this.session, connection, options);
      this.editors.add(editor);
      connection.once("close", () => this.editors.delete(editor));
      void editor.handle(first);
    });
  }
}

async function listen(port: number): Promise<Server> {
  const server = createServer({ noDelay: true }).listen(port, HOST);
  await once(server, "listening");
  return server;
}
