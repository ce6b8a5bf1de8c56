import type { DebugProtocol } from "@vscode/debugprotocol";
import type { DapConnection } from "../dap/connection.js";
import type { HeldThread } from "../debugger/held-thread.js";
import type { Session } from "../debugger/session.js";
import type { OwnStops } from "./own-stops.js";
import type { References } from "./references.js";
import { forEditor } from "./vocabulary.js";

const CATEGORIES = { stdout: "stdout", stderr: "stderr", log: "stdout", logpoint: "console" };

/** Sends an editor a DAP event for each change to the session, whichever client made it. */
export class EventSender {
  private shown = new Set<HeldThread>();
  private readonly switchedOff = new Set<string>();
  private isOn = false;
  private mutes = 0;
  private lastOutput = 0;
  private exitCode: number | undefined;

  constructor(
    private readonly session: Session,
    private readonly connection: DapConnection,
    private readonly ownStops: OwnStops,
    private readonly references: References,
  ) {}

  /** Threads that are already stopped are reported too. */
  follow(signal: AbortSignal): void {
    if (this.isOn) return;
    this.isOn = true;
    this.lastOutput = this.session.output.last;
    const { listeners } = this.session.notes;
    listeners.add(this.say);
    this.session
      .wait(() => void this.flush(), Infinity, signal)
      .catch(() => {})
      .finally(() => listeners.delete(this.say));
  }

  /** Holds events back until the function that it gives is called. */
  mute(): () => void {
    this.mutes++;
    return () => {
      this.mutes--;
      this.flush();
    };
  }

  readonly say = (text: string): void => {
    this.connection.sendEvent("output", { category: "console", output: `${forEditor(text)}\n` });
  };

  /** Shows what the editor's own code printed. */
  print(output: string): void {
    if (output) this.connection.sendEvent("output", { category: "stdout", output });
  }

  flush(): void {
    this.ownStops.settle();
    if (!this.isOn || this.mutes > 0) return;
    for (const { seq, stream, text } of this.session.output.since(this.lastOutput)) {
      this.lastOutput = seq;
      this.connection.sendEvent("output", { category: CATEGORIES[stream], output: `${text}\n` });
    }
    this.showSwitchedOff();
    const held = new Set(this.session.stops.held);
    for (const old of this.shown) {
      if (held.has(old)) continue;
      this.shown.delete(old);
      this.references.forget(old);
      this.connection.sendEvent("continued", { threadId: old.id, allThreadsContinued: false });
    }
    for (const each of held) if (!this.shown.has(each)) this.show(each);
    // The session outlasts a launched program, which may be restarted.
    const { exitCode } = this.session;
    if (exitCode !== undefined && this.exitCode === undefined) {
      this.say(`The program exited with code ${exitCode}.`);
      this.connection.sendEvent("exited", { exitCode });
    }
    this.exitCode = exitCode;
  }

  private showSwitchedOff(): void {
    for (const { id, dap_id, owner, switched_off: message } of this.session.breakpoints.list()) {
      if (!message || !owner || this.switchedOff.has(id)) continue;
      this.switchedOff.add(id);
      const breakpoint = { id: dap_id, verified: false, message };
      this.connection.sendEvent("breakpoint", { reason: "changed", breakpoint });
    }
  }

  private show(held: HeldThread): void {
    const { reason, breakpoints, stepped } = held.event;
    const { exception } = held.capture ?? {};
    const body: DebugProtocol.StoppedEvent["body"] = {
      reason,
      threadId: held.id,
      allThreadsStopped: false,
      // A further request that hits must not pull the user away from the one that is being looked at.
      preserveFocusHint: !stepped && this.shown.size + this.session.stops.expected.length > 0,
      hitBreakpointIds: breakpoints.map(Number),
      ...(exception && { text: exception.type, description: exception.message }),
    };
    this.shown.add(held);
    this.connection.sendEvent("stopped", body);
  }
}
