import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { encodeFrame, FrameReader, MAX_HEADER_BYTES } from "../../src/dap/framing.js";
import { PodbreakError } from "../../src/errors.js";

const seeded = { seed: 5678, numRuns: 300 };
const messages = fc.array(fc.record({ text: fc.string({ unit: "grapheme" }), value: fc.jsonValue() }), {
  maxLength: 5,
});
const cuts = fc.array(fc.nat(), { maxLength: 30 });
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** Feeds the bytes in pieces, and gives what was read before any failure. */
function read(bytes: Buffer, at: number[] = [], maxBodyBytes?: number) {
  const reader = new FrameReader(maxBodyBytes);
  const edges = [0, ...at.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  const found: unknown[] = [];
  try {
    for (const [index, edge] of edges.slice(1).entries()) {
      for (const message of reader.read(bytes.subarray(edges[index], edge))) found.push(message);
    }
    return { found };
  } catch (error) {
    if (!(error instanceof PodbreakError)) throw error;
    return { found, code: error.code };
  }
}

describe("DAP framing", () => {
  it("reads the same messages however the stream is split", () => {
    const property = fc.property(messages, cuts, (sent, at) => {
      expect(read(Buffer.concat(sent.map(encodeFrame)), at)).toEqual({ found: asJson(sent) });
    });
    fc.assert(property, seeded);
  });

  it("refuses an oversized message from its header alone, after those before it", () => {
    const property = fc.property(messages, cuts, fc.integer({ min: 1e6 + 1 }), (sent, at, length) => {
      const bytes = Buffer.concat([...sent.map(encodeFrame), Buffer.from(`Content-Length: ${length}\r\n\r\n`)]);
      expect(read(bytes, at, 1e6)).toEqual({ found: asJson(sent), code: "LIMIT_EXCEEDED" });
    });
    fc.assert(property, seeded);
  });

  it("takes a message of exactly the limit", () => {
    expect(read(encodeFrame({ a: 1 }), [], 7)).toEqual({ found: [{ a: 1 }] });
  });

  it("gives a damaged stream one outcome, with a code, however it is split", () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.property(messages, damage, cuts, (sent, changes, at) => {
      const bytes = Buffer.concat([...sent, {}].map(encodeFrame));
      for (const [index, byte] of changes) bytes[index % bytes.length] = byte;
      expect(read(bytes, at)).toEqual(read(bytes));
    });
    fc.assert(property, seeded);
  });

  it("reads nothing out of an HTTP request, even one that carries DAP", () => {
    const method = fc.constantFrom("GET", "POST", "OPTIONS", "CONNECT", "Content-Length");
    const property = fc.property(method, messages, cuts, (name, sent, at) => {
      const head = Buffer.from(`${name} / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}`);
      expect(read(Buffer.concat([head, ...sent.map(encodeFrame)]), at)).toEqual({
        found: [],
        code: "INVALID_ARGUMENT",
      });
    });
    fc.assert(property, seeded);
  });

  it.each([
    ["a negative length", "Content-Length: -2\r\n\r\n{}"],
    ["a length in hexadecimal", "Content-Length: 0x2\r\n\r\n{}"],
    ["two lengths", "Content-Length: 2\r\nContent-Length: 2\r\n\r\n{}"],
    ["an empty body", "Content-Length: 0\r\n\r\n"],
    ["a body that is not JSON", "Content-Length: 2\r\n\r\n{]"],
    ["a header with no end", "Content-Length: 2".padEnd(MAX_HEADER_BYTES)],
  ])("refuses %s", (_, text) => {
    expect(read(Buffer.from(text))).toEqual({ found: [], code: "INVALID_ARGUMENT" });
  });

  it("allows further headers, and any case", () => {
    const text = "content-length:2\r\nContent-Type: application/json; charset=utf-8\r\n\r\n{}";
    expect(read(Buffer.from(text))).toEqual({ found: [{}] });
  });
});
