import { Duplex, PassThrough } from "node:stream";
import { DapConnection } from "../dap/connection.js";
import type { Session } from "../debugger/session.js";
import { Editor } from "./editor.js";

const connections = new WeakMap<Session, DapConnection>();

/** A client's end of a connection to the session that needs no port. It lasts, and so do its references and breakpoints. */
export function connectionTo(session: Session): DapConnection {
  const known = connections.get(session);
  if (known?.isOpen) return known;
  const [requests, responses] = [new PassThrough(), new PassThrough()];
  const served = new DapConnection(Duplex.from({ readable: requests, writable: responses }), "The caller");
  const editor = new Editor(session, served, { name: "dap_request", masked: true });
  editor.events.follow(editor.signal);
  const connection = new DapConnection(Duplex.from({ readable: responses, writable: requests }), "The session");
  connections.set(session, connection);
  return connection;
}
