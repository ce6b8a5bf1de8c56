import type { Duplex } from "node:stream";
import type { Channel } from "./channel.js";
import type { Link } from "./link.js";
import type { RelayParams, RelayResult } from "./protocol.js";

/** A channel that can be written to already, which saves a round trip. It is destroyed if `joined` fails. */
export interface Joining {
  channel: Channel;
  joined: Promise<unknown>;
}

export type Injection = Omit<RelayParams<"enter">, "channel"> & { agent: RelayParams<"supply_agent"> };

/** Runs Python source on a new thread of a process, by ptrace. */
type Inject = (what: RelayParams<"inject">) => Promise<unknown>;

/** The host's end of one relay: its calls, and the steps that take several. */
export class Relay {
  readonly call: Link["call"];
  private supplied: Promise<unknown> | undefined;

  constructor(readonly link: Link) {
    this.call = link.call.bind(link);
  }

  hash(paths: readonly string[]): Promise<RelayResult<"hash">> {
    return this.call("hash", { paths });
  }

  outlines(paths: readonly string[]): Promise<RelayResult<"outlines">> {
    return this.call("outlines", { paths });
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    const base64 = await this.call("read", { path });
    return base64 === null ? undefined : Buffer.from(base64, "base64");
  }

  list(root: string): Promise<string[]> {
    return this.call("list", { root });
  }

  async dial(port: number, signal?: AbortSignal): Promise<Duplex> {
    const { channel, joined } = this.startDialing(port, signal);
    await joined;
    return channel;
  }

  startDialing(port: number, signal?: AbortSignal): Joining {
    return this.onNewChannel((channel) => this.call("dial", { port, channel }, signal));
  }

  /** Sends the agent only once, however many processes get it. */
  supplyAgent(agent: RelayParams<"supply_agent">): Promise<unknown> {
    this.supplied ??= this.call("supply_agent", agent);
    return this.supplied;
  }

  /** Injects the agent into the process, and opens a channel to it. */
  enter({ agent, ...injection }: Injection, signal?: AbortSignal): Joining {
    return this.onNewChannel((channel) =>
      Promise.all([this.supplyAgent(agent), this.call("enter", { ...injection, channel }, signal)]),
    );
  }

  /** The same, where something else must trace the process. */
  enterThrough(
    inject: Inject,
    { agent, pid, payload, borrow_timeout, timeout }: Injection,
    signal: AbortSignal,
  ): Joining {
    return this.onNewChannel(async (channel) => {
      const invitation = await this.call("invite", { channel }, signal);
      const injected = inject({ pid, source: `${payload}\n${invitation}\n`, timeout: borrow_timeout });
      await Promise.all([injected, this.supplyAgent(agent)]).catch(async (error) => {
        await this.call("withdraw", { channel }).catch(() => {});
        throw error;
      });
      await this.call("admit", { channel, pid, timeout }, signal);
    });
  }

  close(): Promise<void> {
    return this.link.close();
  }

  private onNewChannel(join: (id: number) => Promise<unknown>): Joining {
    const channel = this.link.newChannel();
    const joined = join(channel.id);
    joined.catch(() => channel.destroy());
    return { channel, joined };
  }
}
