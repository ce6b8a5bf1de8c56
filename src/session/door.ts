import * as z from "zod";
import { hasCode, messageOf } from "../errors.js";
import { Agent } from "../inject/agent.js";
import { agentBundle } from "../inject/agent-bundle.js";
import { Hello } from "../inject/protocol.js";
import { pythonSource } from "../link/python.js";
import type { Relay } from "../link/relay.js";
import { type Duty, type Member, nameOf } from "./member.js";

/** In one instance, at one time. */
export const MAX_CHILDREN = 32;
const POLL_S = 30;

const Directions = z.object({ summons: z.string(), hook: z.string() });
const Caller = z.object({ ticket: z.int(), pid: z.int() });

/** How a process that podbreak started is to begin. `podbreak_agent/launched` is the other end. */
export interface Beginning {
  kind: string;
  stop_on_entry: boolean;
  stop_at_failure: boolean;
}

export interface DoorOptions {
  relay: Relay;
  instance: string;
  duty: Duty;
  /** Whether the children of those who join are to join too. */
  children: boolean;
  /** The rest of what a member has. */
  describe(): Pick<Member, "sources" | "inspection" | "hasOwnOutput">;
  /** Set where podbreak started the processes, which then end with the session. */
  launch?: {
    /** The process waits until this settles. */
    begin(member: Member): Promise<Beginning>;
    /** If this is true, the failure has been dealt with and the process must not run. */
    absorbs(error: unknown): Promise<boolean>;
  };
}

/** Takes in Python processes as they start, with no injector. Each waits until it has the session's breakpoints. */
export class Door {
  private readonly joined = new Set<Member>();
  /** Those that have joined, or are about to. */
  private readonly callers = new Set<z.infer<typeof Caller>>();
  private readonly closing = new AbortController();

  private constructor(
    private readonly options: DoorOptions,
    private readonly directions: z.infer<typeof Directions>,
  ) {}

  static async open(options: DoorOptions, signal: AbortSignal): Promise<Door> {
    const texts = { startup: pythonSource("startup.py"), payload: pythonSource("payload.py"), ...agentBundle() };
    const launched = options.launch !== undefined;
    const door = new Door(
      options,
      await options.relay.link.call("open_door", { ...texts, launched }, Directions, signal),
    );
    door.listen().catch(() => {}); // it ends with the relay
    return door;
  }

  get members(): Member[] {
    return [...this.joined].filter(({ agent }) => agent.isOpen);
  }

  has(pid: number): boolean {
    return [...this.callers].some((caller) => caller.pid === pid);
  }

  /** Sends the member's future children here. */
  async followChildrenOf({ agent }: Member, signal: AbortSignal): Promise<void> {
    await agent.call("follow_children", this.directions, z.null(), signal);
  }

  /** The relay must be closed next, which lets go of any process that is still waiting. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.members.map(({ agent }) => agent.close()));
  }

  private async listen(): Promise<never> {
    const { relay, duty, launch, instance } = this.options;
    for (;;) {
      const caller = await relay.link.call("next_caller", { timeout: POLL_S }, Caller.nullable(), this.closing.signal);
      if (!caller) continue;
      if (this.callers.size < MAX_CHILDREN + (launch ? 1 : 0)) {
        void this.receive(caller);
      } else {
        duty.note(
          `At most ${MAX_CHILDREN} child processes of ${instance} are debugged at once; further ones run freely.`,
        );
        await relay.link.call("turn_away", { ticket: caller.ticket }, z.null());
      }
    }
  }

  private async receive(caller: z.infer<typeof Caller>): Promise<void> {
    const { relay, duty, instance, children, launch } = this.options;
    const { signal } = this.closing;
    const name = nameOf({ instance, pid: caller.pid });
    const channel = relay.link.newChannel();
    let agent: Agent | undefined;
    this.callers.add(caller);
    try {
      await relay.link.call("let_in", { ticket: caller.ticket, channel: channel.id }, z.null(), signal);
      agent = new Agent(channel, name).once("close", () => this.callers.delete(caller));
      const hello = await agent.call("hello", {}, Hello, signal);
      const member: Member = { agent, hello, way: "start-up", instance, pid: caller.pid, ...this.options.describe() };
      await duty.start(member, signal);
      if (children) await this.followChildrenOf(member, signal);
      this.joined.add(member);
      agent.once("close", () => this.joined.delete(member));
      await agent.call("release", { launch: (await launch?.begin(member)) ?? null }, z.null(), signal);
    } catch (error) {
      if (!(await launch?.absorbs(error))) {
        const hasGone = signal.aborted || hasCode(error, "TARGET_NOT_RUNNING");
        if (!hasGone) duty.note(`Left out ${name}: ${messageOf(error)}`);
        await agent?.call("release", { launch: null }, z.null(), signal).catch(() => {});
      }
      await agent?.close();
      channel.destroy();
      this.callers.delete(caller);
    }
  }
}
