import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { type Channel, WINDOW } from "../../src/link/channel.js";
import type { Relay } from "../../src/link/relay.js";
import { startRelay } from "../../src/link/start.js";
import { localClient } from "../../src/runtime/local/client.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { freePort } from "../support/services/local.js";

const python = anyPython();
const digest = (data: Buffer) => createHash("sha256").update(data).digest("hex");
/** More than the kernel's socket buffers can hide. */
const LARGE = randomBytes(32 << 20);

async function newRelay(): Promise<Relay> {
  const { signal } = new AbortController();
  const [instance] = await localClient.resolve({ pid: process.pid }, signal);
  if (!instance) throw new Error("This process was not found.");
  return startRelay(instance, python.path, signal);
}

/** Both ends of a connection through the relay. */
async function connection(relay: Relay) {
  const server = createServer({ allowHalfOpen: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const [near, accepted] = await Promise.all([
    relay.dial((server.address() as AddressInfo).port),
    once(server, "connection"),
  ]);
  server.close();
  const far: Socket = accepted[0].on("error", () => {});
  onTestFinished(() => void far.destroy());
  return { near, far };
}

/** Reads to the end, and leaves the other direction open. */
const rest = (stream: { iterator(options: object): AsyncIterable<Buffer> }) =>
  text(stream.iterator({ destroyOnReturn: false }));

describeUnless(python.lack, "channels through a real relay", () => {
  let relay: Relay;
  beforeAll(async () => {
    relay = await newRelay();
  });
  afterAll(() => relay?.close());

  it("carry several streams at once, each way, unchanged", async () => {
    const echoes = [0, 1, 2].map(async (index) => {
      const { near, far } = await connection(relay);
      const sent = LARGE.subarray(index, index + 4 * WINDOW);
      far.pipe(far);
      expect(digest(await buffer(near.end(sent)))).toBe(digest(sent));
    });
    await Promise.all(echoes);
  });

  it.each(["near", "far"] as const)("still carry the answer after the %s end has half-closed", async (first) => {
    const ends = await connection(relay);
    const [asking, answering] = [ends[first], ends[first === "near" ? "far" : "near"]];
    asking.end("question");
    expect(await rest(answering)).toBe("question");
    answering.end("answer");
    expect(await rest(asking)).toBe("answer");
  });

  it("hold back a sender whose reader is slow, and nothing else", async () => {
    const { near, far } = await connection(relay);
    far.end(LARGE);
    await vi.waitFor(() => expect(near.readableLength).toBeGreaterThanOrEqual(WINDOW), 60_000);
    const other = await connection(relay);
    other.far.end(LARGE.subarray(0, 4 * WINDOW));
    expect(await buffer(other.near)).toHaveLength(4 * WINDOW);

    expect(near.readableLength).toBeLessThan(2 * WINDOW);
    expect(far.writableFinished).toBe(false);
    expect(digest(await buffer(near))).toBe(digest(LARGE));
  });

  it("hold back the host when the service is slow, and still answer calls", async () => {
    const { near, far } = await connection(relay);
    near.end(LARGE);
    expect(await relay.call("listeners", {})).toBeInstanceOf(Array);
    expect(near.writableFinished).toBe(false);
    expect(digest(await buffer(far))).toBe(digest(LARGE));
  });

  it("close the socket when they are destroyed", async () => {
    const { near, far } = await connection(relay);
    near.destroy();
    expect(await rest(far)).toBe("");
  });

  it("deliver what is written, and a close that comes, before they are joined", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const received = async (use: (channel: Channel) => void) => {
      const channel = relay.link.newChannel();
      use(channel);
      const port = (server.address() as AddressInfo).port;
      const [[far]] = await Promise.all([
        once(server, "connection"),
        relay.call("dial", { port, channel: channel.id }),
      ]);
      return text(far);
    };
    expect(await received((channel) => channel.end("early"))).toBe("early");
    expect(await received((channel) => channel.write("unwanted") && channel.destroy())).toBe("");
  });

  it("give a coded error for a closed port or an unknown call, and the link goes on", async () => {
    await expect(relay.dial(await freePort())).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
    await expect(relay.link.call("nonsense", {})).rejects.toMatchObject({ code: "INTERNAL" });
    expect(await relay.read(import.meta.filename)).toBeDefined();
  });

  it("end on both sides when the link closes", async () => {
    const own = await newRelay();
    const { near, far } = await connection(own);
    await own.close();
    expect(await Promise.all([rest(near), rest(far)])).toEqual(["", ""]);
    await expect(own.call("listeners", {})).rejects.toMatchObject({ code: "RUNTIME_UNREACHABLE" });
  });
});
