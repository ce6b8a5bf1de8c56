import type { AgentEvent } from "../agent/protocol.js";
import { type Debuggee, nameOf } from "../workers/debuggee.js";

export const MAX_LINES = 1000;

/** What the debugger in each worker did. It holds no values, and stays on this machine. */
export class DebuggerLog {
  readonly lines: string[] = [];

  follow(debuggee: Debuggee): void {
    const add = (text: string) => {
      this.lines.push(`${new Date().toISOString()} ${nameOf(debuggee)}: ${text}`);
      if (this.lines.length > MAX_LINES) this.lines.shift();
    };
    add(`joined by way of the ${debuggee.way}, on Python ${debuggee.hello.python}`);
    debuggee.backend.on("event", (event) => add(summary(event))).once("close", () => add("left"));
  }
}

function summary(event: AgentEvent): string {
  if (event.event !== "stopped") return event.event;
  const top = event.capture.frames[0];
  return `stopped (${event.reason}) at ${top?.file}:${top?.line}, for up to ${Math.round(event.resumes_in)} s`;
}
