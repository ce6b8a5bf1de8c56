import { setMaxListeners } from "node:events";
import type { DapConnection } from "../dap/connection.js";
import type { DapRequest } from "../dap/messages.js";
import type { Session } from "../debugger/session.js";
import { PodbreakError, toPodbreakError } from "../errors.js";
import type { RequestHandler } from "./command.js";
import type { EditorOptions, EditorState } from "./editor-state.js";
import { errorResponse } from "./error-response.js";
import { EventSender } from "./event-sender.js";
import { OwnBreakpoints } from "./own-breakpoints.js";
import { OwnStops } from "./own-stops.js";
import { References } from "./references.js";
import * as breakpoints from "./requests/breakpoints.js";
import * as lifecycle from "./requests/lifecycle.js";
import * as movement from "./requests/movement.js";
import * as stack from "./requests/stack.js";
import * as variables from "./requests/variables.js";

const COMMANDS = new Map<string, RequestHandler>(
  Object.entries({ ...lifecycle, ...breakpoints, ...stack, ...variables, ...movement }),
);

/** One connected editor: its requests, and what it has in the session. */
export class Editor implements EditorState {
  readonly breakpoints: OwnBreakpoints;
  readonly ownStops: OwnStops;
  readonly references = new References();
  readonly events: EventSender;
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
    this.ownStops = new OwnStops(session, this.breakpoints);
    this.events = new EventSender(session, connection, this.ownStops, this.references);
    connection.on("request", (request) => void this.handle(request)).once("close", () => void this.leave());
  }

  get signal(): AbortSignal {
    return this.leaving.signal;
  }

  async handle(request: DapRequest): Promise<void> {
    const { command } = request;
    // An editor must hear that its step has begun before it hears where that ended.
    const isOrdered = command in movement || command === "configurationDone";
    const unmute = isOrdered ? this.events.mute() : undefined;
    try {
      const body = await this.run(request);
      this.connection.respond(request, { success: true, body });
      if (command === "attach") this.connection.sendEvent("initialized");
    } catch (thrown) {
      this.connection.respond(request, errorResponse(toPodbreakError(thrown)));
    }
    unmute?.();
    if (command === "disconnect" || command === "terminate") this.terminate();
  }

  leave(): Promise<void> {
    this.left ??= (async () => {
      this.leaving.abort();
      await this.breakpoints.clear();
      await this.ownStops.release();
    })();
    return this.left;
  }

  /** Tells the editor that its session is over, and closes the connection. */
  terminate(): void {
    this.events.flush();
    this.connection.sendEvent("terminated");
    this.connection.close();
  }

  private run(request: DapRequest): Promise<object | undefined> {
    this.signal.throwIfAborted();
    const command = COMMANDS.get(request.command);
    if (command) return command(this, request.arguments);
    throw new PodbreakError("INVALID_ARGUMENT", `podbreak does not support "${request.command}".`, { hint: "" });
  }
}
