import type { DapRequest } from "../../dap/messages.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import { requireStep } from "../../recording/questions.js";
import type { Replay } from "../../recording/replay.js";
import { errorResponse } from "../error-response.js";
import { EditorPort } from "../loopback.js";
import * as requests from "./requests.js";
import { Viewer } from "./viewer.js";

const COMMANDS = new Map(Object.entries(requests));

/** Lets editors step through a recording in both directions. Each has its own place in it. */
export function serveReplay(replay: Replay, locate: (file: string) => string, port: number): Promise<EditorPort> {
  requireStep(replay, 1);
  return EditorPort.open(port, (connection, first) => {
    const viewer = new Viewer(replay, locate);
    async function handle(request: DapRequest): Promise<void> {
      try {
        const command = COMMANDS.get(request.command);
        if (!command)
          throw new PodbreakError("INVALID_ARGUMENT", `A recording does not support "${request.command}".`, {
            hint: "",
          });
        connection.respond(request, { success: true, body: await command(viewer, request.arguments) });
      } catch (thrown) {
        connection.respond(request, errorResponse(toPodbreakError(thrown)));
      }
      for (const [event, body] of viewer.events.splice(0)) connection.sendEvent(event, body);
      if (request.command === "disconnect") connection.close();
    }
    let handled = handle(first);
    connection.on("request", (request) => {
      handled = handled.then(() => handle(request));
    });
  });
}
