import type { Socket } from "node:net";
import { unlessAborted } from "../../../waiting.js";

/** Servers and proxies soon drop a connection on which nothing has been asked. */
const KEPT_MS = 4000;

interface Spare {
  socket: Promise<Socket | undefined>;
  timer: NodeJS.Timeout;
}

const openedAhead = new WeakSet<Socket>();

/** Whether the connection was a spare, and so may have been dropped unnoticed while it waited. */
export function wasSpare(socket: Socket): boolean {
  return openedAhead.has(socket);
}

/** Connections that are opened before they are needed, since that takes two round trips or more. */
export class Spares {
  private readonly spares = new Set<Spare>();

  constructor(private readonly open: (opening: AbortSignal) => Promise<Socket>) {}

  fill(count: number): void {
    while (this.spares.size < count) this.add();
  }

  /** A spare that still works, or else a new connection. */
  async take(opening: AbortSignal): Promise<Socket> {
    const [spare] = this.spares;
    if (!spare) return this.open(opening);
    this.spares.delete(spare);
    clearTimeout(spare.timer);
    const socket = await unlessAborted(spare.socket, opening).catch((error) => {
      void spare.socket.then((late) => late?.destroy());
      throw error;
    });
    if (socket?.readyState !== "open") return this.open(opening);
    openedAhead.add(socket);
    return socket.ref();
  }

  private add(): void {
    const socket = this.open(AbortSignal.timeout(KEPT_MS)).then(
      (opened) => opened.on("error", () => {}).unref(),
      () => undefined,
    );
    const drop = () => this.spares.delete(spare) && socket.then((unused) => unused?.destroy());
    const spare = { socket, timer: setTimeout(drop, KEPT_MS).unref() };
    this.spares.add(spare);
  }
}
