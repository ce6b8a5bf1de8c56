import type { Session } from "../debugger/session.js";
import { Editor } from "./editor.js";
import { EditorPort } from "./loopback.js";

/** One loopback port on which any number of editors can debug a session. */
export class EditorEndpoint {
  private constructor(
    private readonly listener: EditorPort,
    private readonly editors: ReadonlySet<Editor>,
  ) {}

  /** Takes any free port if that one is taken. `onConfigured` runs whenever an editor has set its first breakpoints. */
  static async open(session: Session, port: number, onConfigured = async () => {}): Promise<EditorEndpoint> {
    const editors = new Set<Editor>();
    let lastEditor = 0;
    const listener = await EditorPort.open(port, (connection, first) => {
      // An editor is the user's own window, and shows what a local debugger would.
      const editor = new Editor(session, connection, { name: `editor ${++lastEditor}`, masked: false, onConfigured });
      editors.add(editor);
      connection.once("close", () => editors.delete(editor));
      void editor.handle(first);
    });
    return new EditorEndpoint(listener, editors);
  }

  get port(): number {
    return this.listener.port;
  }

  get hasEditors(): boolean {
    return this.editors.size > 0;
  }

  /** Tells each editor that the session is over. */
  close(): void {
    for (const editor of this.editors) editor.terminate();
    this.listener.close();
  }
}
