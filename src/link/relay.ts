import type { Duplex } from "node:stream";
import * as z from "zod";
import type { Limit } from "../runtime/runtime.js";
import type { Channel } from "./channel.js";
import type { Link } from "./link.js";

const RawProcess = z.object({
  pid: z.int(),
  ppid: z.int(),
  uid: z.int(),
  /** In clock ticks since boot. With the pid, it names one process for good. */
  started: z.number(),
  name: z.string(),
  argv: z.array(z.string()),
  /** Signal numbers. */
  catches: z.array(z.int()),
  ignores: z.array(z.int()),
  // The rest is empty where the process is closed to the relay.
  exe: z.string(),
  cwd: z.string(),
  libpython: z.string(),
  env: z.record(z.string(), z.string()),
  files: z.array(z.string()),
  sockets: z.array(z.number()),
});
export type RawProcess = z.infer<typeof RawProcess>;

const ProcessTable = z.object({
  processes: z.array(RawProcess),
  relay: z.object({ exe: z.string(), version: z.string(), uid: z.int(), cwd: z.string() }),
});
export type ProcessTable = z.infer<typeof ProcessTable>;

const Listener = z.object({ host: z.string(), port: z.int(), inode: z.number() });
export type Listener = z.infer<typeof Listener>;

const Sites = z.object({ folders: z.array(z.string()), debugpy_version: z.string().nullable() });
const Hashes = z.array(z.object({ real: z.string(), digest: z.string() }).nullable());

/** What the relay can do in its container. `src/python/podbreak_relay` is the other end. */
export class Relay {
  constructor(readonly link: Link) {}

  processes(rootPid: number | undefined, signal?: AbortSignal): Promise<ProcessTable> {
    return this.link.call("processes", { root_pid: rootPid ?? null }, ProcessTable, signal);
  }

  /** Changes whenever the process table does. */
  fingerprint(rootPid: number | undefined, signal?: AbortSignal): Promise<string> {
    return this.link.call("fingerprint", { root_pid: rootPid ?? null }, z.string(), signal);
  }

  /** The limits that may apply to the relay or to these processes, and whose room it can neither read nor refuse. */
  uncheckedLimits(pids: number[], signal?: AbortSignal): Promise<Limit[]> {
    return this.link.call("unchecked_limits", { pids }, z.array(z.enum(["memory", "pids"])), signal);
  }

  sitePackages(prefixes: string[], version: string, signal?: AbortSignal): Promise<z.infer<typeof Sites>> {
    return this.link.call("site_packages", { prefixes, version }, Sites, signal);
  }

  listeners(signal?: AbortSignal): Promise<Listener[]> {
    return this.link.call("listeners", {}, z.array(Listener), signal);
  }

  hash(paths: readonly string[]): Promise<z.infer<typeof Hashes>> {
    return this.link.call("hash", { paths }, Hashes);
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    const base64 = await this.link.call("read", { path }, z.string().nullable());
    return base64 === null ? undefined : Buffer.from(base64, "base64");
  }

  list(root: string): Promise<string[]> {
    return this.link.call("list", { root }, z.array(z.string()));
  }

  dial(port: number, signal?: AbortSignal): Promise<Duplex> {
    return this.onNewChannel((channel) => this.link.call("dial", { port, channel }, z.null(), signal));
  }

  /** Throws what `inject` would, without touching the process. */
  async check(pid: number, signal?: AbortSignal): Promise<void> {
    await this.link.call("check", { pid }, z.null(), signal);
  }

  /** Starts Python source on a new thread of the process. */
  async inject(pid: number, source: string, seconds: number, signal?: AbortSignal): Promise<void> {
    await this.link.call("inject", { pid, source, timeout: seconds }, z.null(), signal);
  }

  /** Opens a channel to an agent in the process. `deliver` must get the given call of `payload.py` run in there. */
  summon(
    agent: { pid: number; digest: string; bundle: string; timeout: number },
    deliver: (call: string) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<Channel> {
    return this.onNewChannel(async (channel) => {
      const call = await this.link.call("invite", { channel }, z.string(), signal);
      await deliver(call).catch(async (error) => {
        await this.link.call("withdraw", { channel }, z.null()).catch(() => {});
        throw error;
      });
      await this.link.call("admit", { channel, ...agent }, z.null(), signal);
    });
  }

  /** Lists the container's other relays, and ends those that are frozen. */
  sweep(signal?: AbortSignal): Promise<{ pid: number; ended: boolean }[]> {
    return this.link.call("sweep", {}, z.array(z.object({ pid: z.int(), ended: z.boolean() })), signal);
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
