import fc from "fast-check";
import { expect, it } from "vitest";
import { answerOf, casesOf, planOf } from "./planning.js";

const cases = [...casesOf("corpus"), ...casesOf("formats")];
const anyCase = (among = cases) => fc.nat(among.length - 1).map((index) => among[index]);
const linesOf = (text: string) => text.replace(/\n$/, "").split("\n");
const stamp = (index: number) => `2027-01-02T03:04:05.${String(index).padStart(9, "0")}Z`;
const piecesOf = (line: string, size: number) => line.match(new RegExp(`[^]{1,${size}}`, "gu")) ?? [""];

type Wrap = (line: string, index: number, size: number) => string[];
const STORED: Record<string, Wrap> = {
  nothing: (line) => [line],
  timestamps: (line, index) => [`${stamp(index)} ${line}`],
  cri: (line, index, size) =>
    piecesOf(line, size).map(
      (piece, at, all) => `${stamp(index)} stderr ${at === all.length - 1 ? "F" : "P"} ${piece}`,
    ),
  jsonFile: (line, index, size) =>
    piecesOf(`${line}\n`, size).map((log) => JSON.stringify({ log, stream: "stdout", time: stamp(index) })),
};
const PREFIXES = ["", "api-1  | ", "\x1b[36mshop_api_1  |\x1b[0m ", "api  | ", "[pod/api-5d9c8b7f6d-x2k4q/app] "];
const SAVED: Record<string, (text: string) => Buffer> = {
  utf8: (text) => Buffer.from(text),
  bom: (text) => Buffer.from(`\ufeff${text}`),
  utf16: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  utf16be: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  utf16NoBom: (text) => Buffer.from(text, "utf16le"),
};
const chunksOf = (bytes: Buffer, size: number) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );

it("gives the same answer however a log is wrapped, saved and chunked", async () => {
  const shape = fc.record({
    stored: fc.constantFrom(...Object.keys(STORED)),
    prefix: fc.constantFrom(...PREFIXES),
    end: fc.constantFrom("\n", "\r\n", "\r\r\n", "\r"),
    saved: fc.constantFrom(...Object.keys(SAVED)),
    piece: fc.integer({ min: 20, max: 500 }),
    chunk: fc.integer({ min: 1, max: 5000 }),
  });
  // A log that names its containers already is not given a second name.
  const unnamed = cases.filter(({ name }) => !name.startsWith("compose"));
  const property = fc.asyncProperty(
    fc.nat(unnamed.length - 1),
    shape,
    async (index, { stored, prefix, end, saved, piece, chunk }) => {
      const { root, text } = unnamed[index];
      const lines = linesOf(text).flatMap((line, at) => STORED[stored](line, at, piece));
      const bytes = SAVED[saved](lines.map((line) => prefix + line + end).join(""));
      expect(await answerOf(root, chunksOf(bytes, chunk))).toEqual(await answerOf(root, text));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

it("survives a log that is cut anywhere and holds invalid bytes", async () => {
  const noise = fc.uint8Array({ maxLength: 40 });
  const property = fc.asyncProperty(
    anyCase(),
    fc.nat(),
    fc.nat(),
    fc.nat(),
    noise,
    async ({ root, text }, a, b, c, junk) => {
      const bytes = Buffer.from(text);
      const [from, middle, to] = [a, b, c].map((at) => at % bytes.length).sort((x, y) => x - y);
      const { targets } = await planOf(root, [bytes.subarray(from, middle), junk, bytes.subarray(middle, to)]);
      expect(targets.length).toBeLessThanOrEqual(6);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

it("survives the lines of every format in any order", async () => {
  const lines = [...new Set(cases.flatMap(({ text }) => linesOf(text)))];
  const property = fc.asyncProperty(
    anyCase(),
    fc.array(fc.nat(lines.length - 1), { size: "large", maxLength: 300 }),
    async ({ root }, picks) => {
      const { targets } = await planOf(root, picks.map((index) => lines[index]).join("\n"));
      for (const { line } of targets) expect(line).toBeGreaterThan(0);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 100 });
});

it("names the failure that ends last, however two workers' frames are mixed", async () => {
  const { root, text } = cases.find(({ name }) => name === "flask_two_failures");
  const [first, second] = text.match(/^Traceback.*\n(?: .*\n)+.*\n/gm).map((trace) => trace.split(/^(?= {2}File|\w)/m));
  const requests = ["/v1/parcels/9", "/v1/parcels/abc"];
  const heading = requests
    .map((path) => `[2027-01-02 03:04:05,000] ERROR in app: Exception on ${path} [GET]\n`)
    .join("");
  const property = fc.asyncProperty(fc.array(fc.boolean(), { minLength: 20, maxLength: 20 }), async (turns) => {
    const queues = [[...first], [...second]];
    let [log, last] = [heading, 0];
    for (const turn of turns) {
      const from = queues[Number(turn)].length > 0 ? Number(turn) : Number(!turn);
      if (queues[from].length > 0) [log, last] = [log + queues[from].shift(), from];
    }
    const { places, endpoint } = await answerOf(root, log);
    expect([places[0], endpoint]).toEqual([`depot/parcels.py:${[12, 16][last]}`, `GET ${requests[last]}`]);
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
});
