import { setMaxListeners } from "node:events";
import type { DapConnection } from "../dap/connection.js";
import type { Request } from "../dap/messages.js";
import { PodbreakError, toPodbreakError } from "../errors.js";
import type { Session } from "../session/session.js";
import { Claims } from "./claims.js";
import type { Command } from "./command.js";
import { Mirror } from "./mirror.js";
import { OwnBreakpoints } from "./own-breakpoints.js";
import { References } from "./references.js";
import { refusal } from "./refusal.js";
import * as breakpoints from "./requests/breakpoints.js";
import * as lifecycle from "./requests/lifecycle.js";
import * as movement from "./requests/movement.js";
import * as stack from "./requests/stack.js";
import * as variables from "./requests/variables.js";

const COMMANDS = new Map<string, Command>(
  Object.entries({ ...lifecycle, ...breakpoints, ...stack, ...variables, ...movement }),
);

export interface EditorOptions {
  /** The owner of its breakpoints. */
  name: string;
  /** Whether secrets in values are masked. */
  masked: boolean;
  /** Runs once it has set its first breakpoints. */
  onConfigured?(): Promise<void>;
}

/** One connected editor: its requests, and what it has in the session. */
export class Editor {
  readonly breakpoints: OwnBreakpoints;
  readonly claims: Claims;
  readonly references = new References();
  readonly mirror: Mirror;
  /** Whether library frames are left out of stacks. */
  justMyCode = true;
  private readonly leaving = new AbortController();
  private left: Promise<void> | undefined;

  constructor(
    readonly session: Session,
    private readonly connection: DapConnection,
    readonly options: EditorOptions,
  ) {
    setMaxListeners(0, this.signal);
    this.breakpoints = new OwnBreakpoints(session, options.name);
    this.claims = new Claims(session, this.breakpoints);
    this.mirror = new Mirror(session, connection, this.claims, this.references);
    connection.on("request", (request) => void this.handle(request)).once("close", () => void this.leave());
  }

  /** Aborts when the editor leaves. */
  get signal(): AbortSignal {
    return this.leaving.signal;
  }

  async handle(request: Request): Promise<void> {
    const { command } = request;
    // An editor must hear that its step has begun before it hears where that ended.
    const isOrdered = command in movement || command === "configurationDone";
    const unmute = isOrdered ? this.mirror.mute() : undefined;
    try {
      const body = await this.run(request);
      this.connection.respond(request, { success: true, body });
      if (command === "attach") this.connection.sendEvent("initialized");
    } catch (thrown) {
      this.connection.respond(request, refusal(toPodbreakError(thrown)));
    }
    unmute?.();
    if (command === "disconnect" || command === "terminate") this.dismiss();
  }

  /** Takes out of the session what only this editor put there. */
  leave(): Promise<void> {
    this.left ??= (async () => {
      this.leaving.abort();
      await this.breakpoints.clear();
      await this.claims.release();
    })();
    return this.left;
  }

  dismiss(): void {
    this.mirror.flush();
    this.connection.sendEvent("terminated");
    this.connection.close();
  }

  private run(request: Request): Promise<object | undefined> {
    this.signal.throwIfAborted();
    const command = COMMANDS.get(request.command);
    if (command) return command(this, request.arguments);
    throw new PodbreakError("INVALID_ARGUMENT", `podbreak does not support "${request.command}".`, { hint: "" });
  }
}
