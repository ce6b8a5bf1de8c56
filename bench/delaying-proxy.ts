import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";

/** Makes a port on loopback seem far away. It adds no loss, and neither limits bandwidth nor models TCP's slow start. */
export class DelayingProxy implements Disposable {
  roundTripMs = 0;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.join(client));

  constructor(private readonly upstreamPort: number) {}

  /** Gives the port. */
  async listen(): Promise<number> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return (this.server.address() as AddressInfo).port;
  }

  [Symbol.dispose](): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private join(client: Socket): void {
    const upstream = connect({ port: this.upstreamPort, host: "127.0.0.1", allowHalfOpen: true, noDelay: true });
    // A real client could send nothing until TCP's handshake was over.
    this.carry(client, upstream, performance.now() + this.roundTripMs);
    this.carry(upstream, client, 0);
  }

  private carry(from: Socket, to: Socket, notBefore: number): void {
    let earlier = Promise.resolve();
    const later = (deliver: () => unknown) => {
      const due = Math.max(performance.now(), notBefore) + this.roundTripMs / 2;
      earlier = earlier.then(async () => {
        if (due > performance.now()) await delay(due - performance.now());
        deliver();
      });
    };
    this.sockets.add(from);
    from
      .on("data", (chunk) => later(() => to.write(chunk)))
      .on("end", () => later(() => to.end()))
      .on("error", () => later(() => to.destroy()))
      .on("close", () => this.sockets.delete(from));
  }
}
