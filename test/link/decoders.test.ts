import { PassThrough } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Agent } from "../../src/agent/injected.js";
import { WINDOW } from "../../src/link/channel.js";
import { encodeFrame, FrameDecoder, Kind, LineDecoder, MAX_FRAME_BYTES } from "../../src/link/frames.js";
import { Link } from "../../src/link/link.js";

const SEEDED = { seed: 8, numRuns: 300 };
const CODED = { code: expect.stringMatching(/^(RUNTIME_UNREACHABLE|LIMIT_EXCEEDED)$/), hint: expect.any(String) };

const bytes = (maxLength: number) => fc.uint8Array({ maxLength }).map((each) => Buffer.from(each));
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const frames = (id = fc.nat(2 ** 32 - 1)) =>
  fc.array(fc.record({ kind: fc.constantFrom(...Object.values(Kind)), id, payload: bytes(100) }));
const encoded = (list: { kind: number; id: number; payload: Buffer }[]) =>
  Buffer.concat(list.map(({ kind, id, payload }) => encodeFrame(kind, id, payload)));

function* split(whole: Buffer, lengths: number[]): Generator<Buffer> {
  for (let at = 0, turn = 0; at < whole.length; turn++) {
    const length = lengths[turn % lengths.length] ?? 1;
    yield whole.subarray(at, at + length);
    at += length;
  }
}

function decode<T>(decoder: { push(chunk: Buffer): Iterable<T> }, chunks: Iterable<Buffer>): T[] {
  return [...chunks].flatMap((chunk) => [...decoder.push(chunk)]);
}

function header(kind: number, length: number): Buffer {
  const start = encodeFrame(kind, 1);
  start.writeUInt32BE(length, 5);
  return start;
}

/** A link whose far end is the test. */
function linked(diagnostics = "") {
  const [stdin, stdout] = [new PassThrough().resume(), new PassThrough()];
  return { stdout, link: new Link({ stdin, stdout, diagnostics: () => diagnostics, close: async () => {} }, "api") };
}

describe("the decoders", () => {
  it("give the same frames and lines however the stream is split", () => {
    fc.assert(
      fc.property(frames(), fc.array(fc.json()), sizes, (list, lines, lengths) => {
        expect(decode(new FrameDecoder(), split(encoded(list), lengths))).toEqual(list);
        const text = Buffer.from(lines.map((line) => `${line}\n`).join(""));
        expect(decode(new LineDecoder(), split(text, lengths))).toEqual(lines);
      }),
      SEEDED,
    );
  });

  it("refuse an oversized or unknown frame by its header alone", () => {
    const oversized = fc.integer({ min: MAX_FRAME_BYTES + 1, max: 2 ** 32 - 1 });
    fc.assert(
      fc.property(frames(), oversized, fc.integer({ min: 9, max: 255 }), sizes, (list, length, kind, lengths) => {
        const after = (bad: Buffer) => () =>
          decode(new FrameDecoder(), split(Buffer.concat([encoded(list), bad]), lengths));
        expect(after(header(Kind.data, length))).toThrow(`${length} bytes; the limit is ${MAX_FRAME_BYTES}`);
        expect(after(header(kind, 0))).toThrow(`unknown kind ${kind}`);
      }),
      SEEDED,
    );
  });

  it("refuse a line that never ends", () => {
    const megabyte = Buffer.alloc(1 << 20, "x");
    expect(() => decode(new LineDecoder(), Array(17).fill(megabyte))).toThrow("the limit is");
  });

  it("keep little more than the bytes of a message that comes one byte at a time", () => {
    setFlagsFromString("--expose-gc");
    const used = () => {
      runInNewContext("gc()");
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    };
    const [decoders, count] = [[new FrameDecoder(), new LineDecoder()], 200_000];
    const before = used();
    for (const decoder of decoders) {
      decoder.push(header(Kind.data, MAX_FRAME_BYTES)).next();
      for (let sent = 0; sent < count; sent++) decoder.push(Buffer.from("x")).next();
    }
    expect(used() - before).toBeLessThan(10 * count * decoders.length);
  });
});

describe("a link", () => {
  it("fails its calls with a coded error, and throws nothing, whatever the container sends", async () => {
    const noise = fc.oneof(bytes(200), frames(fc.constant(1)).map(encoded));
    await fc.assert(
      fc.asyncProperty(noise, sizes, async (sent, lengths) => {
        const { link, stdout } = linked();
        link.newChannel().resume();
        const call = link.call("list", {});
        for (const chunk of split(sent, lengths)) stdout.write(chunk);
        stdout.end();
        await expect(call).rejects.toMatchObject(CODED);
      }),
      SEEDED,
    );
  });

  it.each([
    ["more than it was allowed to", Array(3).fill(encodeFrame(Kind.data, 1, Buffer.alloc(WINDOW)))],
    ["data after the end", [encodeFrame(Kind.end, 1), encodeFrame(Kind.data, 1, Buffer.from("x"))]],
    ["a receipt for data that it was not sent", [encodeFrame(Kind.ack, 1, Buffer.from([0, 0, 0, 1]))]],
  ])("hangs up on a relay that sends %s", async (what, sent) => {
    const { link, stdout } = linked();
    link.newChannel();
    const call = link.call("list", {});
    stdout.write(Buffer.concat(sent));
    await expect(call).rejects.toThrow(what);
    expect(link.isOpen).toBe(false);
  });

  it("puts the relay's and the agent's last diagnostics in an error", async () => {
    const { link, stdout } = linked("MemoryError\n");
    const channel = link.newChannel();
    const call = new Agent(channel, "process 1").call("threads", {});
    const error = { code: "NOT_STOPPED", message: "No.", hint: "", diagnostics: ["KeyError at hold.py:9"] };
    stdout.write(encodeFrame(Kind.data, channel.id, Buffer.from(`${JSON.stringify({ id: 1, error })}\n`)));
    await expect(call).rejects.toMatchObject({
      code: "NOT_STOPPED",
      details: { relay_diagnostics: "MemoryError", agent_diagnostics: error.diagnostics },
    });
    await link.close();
  });
});

describe("an agent's connection", () => {
  it("fails its calls with a coded error on any line that is no answer", async () => {
    await fc.assert(
      fc.asyncProperty(fc.oneof(fc.json(), fc.string()), async (line) => {
        const { link, stdout } = linked();
        const agent = new Agent(link.newChannel(), "process 1");
        const call = agent.call("threads", {});
        stdout.write(encodeFrame(Kind.data, 1, Buffer.from(`${line}\n`)));
        await expect(call).rejects.toMatchObject(CODED);
        expect(agent.isOpen).toBe(false);
        await link.close();
      }),
      SEEDED,
    );
  });
});
