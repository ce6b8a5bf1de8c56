import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Answer } from "../support/mcp.js";

/** Microsoft's test client, driven in the order and with the arguments of VS Code's debugpy extension. */
export class TestEditor extends DebugClient implements AsyncDisposable {
  /** Every event so far, in order. */
  readonly seen: DebugProtocol.Event[] = [];
  private readonly taken = new Set<DebugProtocol.Event>();
  private wake = () => {};

  static async connect(port: number, breakpoints: Record<string, object[]> = {}, more: object = {}) {
    const editor = new TestEditor("", "", "debugpy");
    for (const name of ["initialized", "stopped", "continued", "output", "breakpoint", "exited", "terminated"]) {
      editor.on(name, (event) => {
        editor.seen.push(event);
        editor.wake();
      });
    }
    await editor.start(port);
    await editor.ask("initialize", {
      clientID: "vscode",
      adapterID: "debugpy",
      pathFormat: "path",
      linesStartAt1: true,
    });
    const attached = editor.ask("attach", {
      type: "debugpy",
      request: "attach",
      connect: { host: "127.0.0.1", port },
      debugOptions: ["RedirectOutput", "ShowReturnValue"],
      clientOS: "unix",
      justMyCode: true,
      ...more,
    });
    await editor.event("initialized");
    await Promise.all([
      ...Object.entries(breakpoints).map(([path, list]) => editor.breakAt(path, ...list)),
      editor.ask("setFunctionBreakpoints", { breakpoints: [] }),
      editor.ask("setExceptionBreakpoints", { filters: ["uncaught"] }),
    ]);
    await editor.ask("configurationDone");
    await attached;
    return editor;
  }

  async ask(command: string, args?: object): Promise<Answer> {
    return (await this.send(command, args)).body;
  }

  async breakAt(path: string, ...breakpoints: object[]): Promise<Answer[]> {
    return (await this.ask("setBreakpoints", { source: { path }, breakpoints })).breakpoints;
  }

  /** The body of the first such event that has not been taken yet. */
  async event(name: string, fits: (body: Answer) => boolean = () => true): Promise<Answer> {
    for (;;) {
      const found = this.seen.find((each) => each.event === name && !this.taken.has(each) && fits(each.body));
      if (found) {
        this.taken.add(found);
        return found.body;
      }
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  /** The next stop, with its frames and the top one's locals. */
  async stopped(): Promise<Answer> {
    const event = await this.event("stopped");
    const { stackFrames: frames } = await this.ask("stackTrace", { threadId: event.threadId });
    const { scopes } = await this.ask("scopes", { frameId: frames[0].id });
    return { ...event, frames, top: frames[0], scopes, locals: await this.list(scopes[0].variablesReference) };
  }

  async list(variablesReference: number): Promise<Record<string, Answer>> {
    const { variables } = await this.ask("variables", { variablesReference });
    return Object.fromEntries(variables.map((variable: Answer) => [variable.name, variable]));
  }

  /** As when the editor is killed. */
  vanish(): void {
    Reflect.get(this, "_socket")?.destroy();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (Reflect.get(this, "_socket")?.writable && !this.seen.some(({ event }) => event === "terminated")) {
      await this.ask("disconnect");
    }
    this.vanish();
  }
}
