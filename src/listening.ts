import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

/** Makes the server listen, and gives the port that it got. Port 0 asks for any free one. */
export async function listenOn(server: Server, port: number, host: string): Promise<number> {
  await once(server.listen(port, host), "listening");
  // A TCP server that is listening always has this form of address.
  return (server.address() as AddressInfo).port;
}
