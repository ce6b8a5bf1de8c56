import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Spares } from "../../src/runtime/kubernetes/network/spares.js";
import { serve } from "../support/gateway.js";

const { signal } = new AbortController();

async function sparesOf(failures = 0) {
  const server = await serve(createServer());
  const opened: Socket[] = [];
  let left = failures;
  const spares = new Spares(async () => {
    if (left-- > 0) throw new Error("refused");
    const socket = connect(server.port, "127.0.0.1");
    opened.push(socket);
    await once(socket, "connect");
    return socket;
  });
  onTestFinished(() => opened.forEach((socket) => void socket.destroy()));
  return { server, spares, opened };
}

describe("a connection that is opened ahead", () => {
  it("serves one request, and the next gets a new one", async () => {
    const { spares, opened } = await sparesOf();
    spares.fill(1);
    spares.fill(1);
    expect(await spares.take(signal)).toBe(opened[0]);
    expect(await spares.take(signal)).toBe(opened[1]);
    expect(opened).toHaveLength(2);
  });

  it("is passed over if it failed, or the server has closed it", async () => {
    const { server, spares, opened } = await sparesOf(1);
    spares.fill(2);
    await vi.waitUntil(() => server.connections() === 1, 30_000);
    server.drop();
    await once(opened[0], "close");
    for (const index of [1, 2]) expect(await spares.take(signal)).toBe(opened[index]);
  });

  it("is closed if nothing takes it", async () => {
    const { spares, opened } = await sparesOf();
    spares.fill(1);
    await once(opened[0], "close");
    expect(await spares.take(signal)).toBe(opened[1]);
  });
});
