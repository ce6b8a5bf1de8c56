import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Session } from "../debugger/session.js";
import type { Breakpoint } from "../debugger/shapes.js";
import { toPodbreakError } from "../errors.js";
import { SerialQueue } from "../waiting.js";
import { explanation } from "./error-response.js";

/** A breakpoint as an editor describes it, with the way to set it. */
export interface RequestedBreakpoint {
  /** Equal for a breakpoint that is sent again unchanged, which then keeps its id and its count of hits. */
  key: string;
  add(owner: string): Promise<Breakpoint>;
}

/** The breakpoints that one editor has in a session. DAP replaces them a group at a time, such as all of a file's. */
export class OwnBreakpoints {
  private readonly groups = new Map<string, Map<string, Breakpoint>>();
  private readonly everHad = new Set<string>();
  /** Editors do not wait for one answer before they send the next set. */
  private readonly queue = new SerialQueue();

  constructor(
    private readonly session: Session,
    private readonly owner: string,
  ) {}

  hasHad(id: string): boolean {
    return this.everHad.has(id);
  }

  /** One answer for each of the requested breakpoints. One that cannot be set is unverified, and says why. */
  replace(group: string, requested: readonly RequestedBreakpoint[]): Promise<DebugProtocol.Breakpoint[]> {
    return this.queue.run(async () => {
      const own = this.groups.get(group) ?? new Map<string, Breakpoint>();
      this.groups.set(group, own);
      const unwanted = [...own].filter(([key]) => !requested.some((each) => each.key === key));
      for (const [key] of unwanted) own.delete(key);
      await this.session.breakpoints.remove(({ id }) => unwanted.some(([, old]) => old.id === id));

      const answers: DebugProtocol.Breakpoint[] = [];
      for (const { key, add } of requested) {
        try {
          const kept = this.session.breakpoints.list().find(({ id }) => id === own.get(key)?.id);
          const breakpoint = kept ?? (await add(this.owner));
          own.set(key, breakpoint);
          this.everHad.add(breakpoint.id);
          const { dap_id: id, verified, line, switched_off: message } = breakpoint;
          answers.push({ id, verified, line: line || undefined, ...(message && { message }) });
        } catch (error) {
          answers.push({ verified: false, reason: "failed", message: explanation(toPodbreakError(error)) });
        }
      }
      return answers;
    });
  }

  async clear(): Promise<void> {
    await this.queue.run(() => this.session.breakpoints.remove(({ owner }) => owner === this.owner));
  }
}
