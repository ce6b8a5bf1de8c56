import type { Duplex } from "node:stream";
import type { Channel } from "./channel.js";
import type { Link } from "./link.js";
import type { RelayParams, RelayResult } from "./protocol.js";

/** The host's end of one relay: its calls, and the steps that take several. */
export class Relay {
  readonly call: Link["call"];

  constructor(readonly link: Link) {
    this.call = link.call.bind(link);
  }

  hash(paths: readonly string[]): Promise<RelayResult<"hash">> {
    return this.call("hash", { paths });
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

  /** Opens a channel to an agent in the process. `deliver` must make the process run `payload.py` and the given call. */
  connectAgent(
    agent: Omit<RelayParams<"admit">, "channel">,
    deliver: (call: string) => Promise<unknown>,
    signal?: AbortSignal,
  ): Promise<Channel> {
    return this.onNewChannel(async (channel) => {
      await deliver(await this.call("invite", { channel }, signal)).catch(async (error) => {
        await this.call("withdraw", { channel }).catch(() => {});
        throw error;
      });
      await this.call("admit", { channel, ...agent }, signal);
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
