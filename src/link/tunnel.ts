import type { Duplex } from "node:stream";
import { hasCode } from "../errors.js";
import type { Instance } from "../runtime/instance.js";
import { uncheckedLimitNotes } from "./headroom.js";
import type { Relay } from "./relay.js";
import { requireRunning, startRelay } from "./start.js";

/** Connects to TCP ports in one instance: through its runtime where that can, else through a relay. */
export class Tunnel {
  private relay: Promise<Relay> | undefined;

  constructor(
    private readonly instance: Instance,
    private readonly pythonBin?: string,
  ) {
    requireRunning(instance);
  }

  /** Finds out now whether connections can be made at all. Returns notes for the user. */
  async prepare(signal: AbortSignal): Promise<string[]> {
    if (this.instance.dial) return [];
    return uncheckedLimitNotes(await this.openRelay(signal), this.instance.name, [], signal);
  }

  async dial(port: number, signal: AbortSignal): Promise<Duplex> {
    if (this.instance.dial) return this.instance.dial(port, signal);
    try {
      return await (await this.openRelay(signal)).dial(port, signal);
    } catch (error) {
      if (!hasCode(error, "RUNTIME_UNREACHABLE", "TARGET_NOT_RUNNING")) throw error;
      await this.close(); // the container may have restarted
      return (await this.openRelay(signal)).dial(port, signal);
    }
  }

  async close(): Promise<void> {
    const relay = this.relay;
    this.relay = undefined;
    await (await relay?.catch(() => undefined))?.close();
  }

  private openRelay(signal: AbortSignal): Promise<Relay> {
    this.relay ??= startRelay(this.instance, this.pythonBin, signal);
    return this.relay;
  }
}
