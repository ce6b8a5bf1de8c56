import type { Duplex } from "node:stream";
import type { Channel } from "./channel.js";
import type { Link } from "./link.js";
import type { RelayParams, RelayResult } from "./protocol.js";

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

  dial(port: number, signal?: AbortSignal): Promise<Duplex> {
    return this.onNewChannel((channel) => this.call("dial", { port, channel }, signal));
  }

  /** Sends the agent only once, however many processes get it. */
  supplyAgent(agent: RelayParams<"supply_agent">): Promise<unknown> {
    this.supplied ??= this.call("supply_agent", agent);
    return this.supplied;
  }

  /** Opens a channel to an agent in the process. `deliver` must make the process run `payload.py` and the given call. */
  connectAgent(
    { pid, timeout, ...agent }: Omit<RelayParams<"admit">, "channel"> & RelayParams<"supply_agent">,
    deliver: (call: string) => Promise<unknown>,
    signal?: AbortSignal,
  ): Promise<Channel> {
    return this.onNewChannel(async (channel) => {
      const invitation = await this.call("invite", { channel }, signal);
      await Promise.all([deliver(invitation), this.supplyAgent(agent)]).catch(async (error) => {
        await this.call("withdraw", { channel }).catch(() => {});
        throw error;
      });
      await this.call("admit", { channel, pid, timeout }, signal);
    });
  }

  close(): Promise<void> {
    return this.link.close();
  }

  private async onNewChannel(join: (id: number) => Promise<unknown>): Promise<Channel> {
    const channel = this.link.newChannel();
    try {
      await join(channel.id);
      return channel;
    } catch (error) {
      channel.destroy();
      throw error;
    }
  }
}
