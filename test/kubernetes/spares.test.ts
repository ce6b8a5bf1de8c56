import { once } from "node:events";
import http from "node:http";
import { connect, createServer, type Socket } from "node:net";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocketServer } from "ws";
import * as z from "zod";
import { Api } from "../../src/runtime/kubernetes/api.js";
import { findCluster } from "../../src/runtime/kubernetes/kubeconfig.js";
import { Spares } from "../../src/runtime/kubernetes/network/spares.js";
import { serve } from "../support/gateway.js";
import { workstation } from "./workstation.js";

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

describe("a connection that was opened ahead, and is reset when it is first used", () => {
  const { kubeconfig } = workstation();

  /** The first request's connection is kept busy, so that the next request takes a spare. */
  async function apiWithDeadSpares(count: number) {
    const accepted: Socket[] = [];
    let resets = 0;
    const isAlive = ({ socket }) => {
      if (!accepted.slice(1, count + 1).includes(socket)) return true;
      resets++;
      socket.resetAndDestroy();
      return false;
    };
    const server = http.createServer((request, response) => {
      if (request.url.endsWith("/log")) response.flushHeaders();
      else if (isAlive(request)) response.end("{}");
    });
    const webSockets = new WebSocketServer({ noServer: true });
    server.on("upgrade", (request, socket, head) => {
      if (isAlive(request)) webSockets.handleUpgrade(request, socket, head, () => {});
    });
    const { port, connections } = await serve(server.on("connection", (socket) => accepted.push(socket)));
    const api = new Api(findCluster({ kubeconfig: kubeconfig({ server: `http://127.0.0.1:${port}` }) }));
    api.expect(count);
    await api.stream({ resource: "pods", name: "app", subresource: "log" }, signal);
    await vi.waitUntil(() => connections() === count + 1);
    return { api, resets: () => resets };
  }

  it("is replaced for a request that only reads", async () => {
    const { api, resets } = await apiWithDeadSpares(2);
    expect(await api.json({ resource: "pods" }, z.object({}), signal)).toEqual({});
    expect(resets()).toBe(2);
  });

  it("is replaced for a WebSocket", async () => {
    const { api, resets } = await apiWithDeadSpares(2);
    const socket = await api.socket({ resource: "pods", name: "app", subresource: "exec" }, [], signal);
    expect([socket.readyState, resets()]).toEqual([socket.OPEN, 2]);
  });

  it("fails a request that creates something, which the server may have acted on", async () => {
    const { api, resets } = await apiWithDeadSpares(2);
    await expect(api.json({ resource: "pods", create: {} }, z.object({}), signal)).rejects.toMatchObject({
      code: "RUNTIME_UNREACHABLE",
    });
    expect(resets()).toBe(1);
  });
});
