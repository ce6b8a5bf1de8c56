/** A profile as a flame graph or as a speedscope file. Both have names and places only, and no values. */
import { basename, extname } from "node:path";
import type { ProfileFrame, WorkerSamples } from "./sampling.js";

export interface ProfileFormat {
  /** How a file that podbreak has written begins. */
  start: RegExp;
  write(workers: readonly WorkerSamples[], seconds: number): string;
}

const FORMATS: Readonly<Record<string, ProfileFormat>> = {
  ".svg": { start: /^<svg [^>]*class="podbreak"/, write: flameGraph },
  ".json": { start: /^\{"exporter":"podbreak"/, write: speedscope },
};

export const formatOf = (path: string): ProfileFormat | undefined => FORMATS[extname(path).toLowerCase()];

function speedscope(workers: readonly WorkerSamples[], seconds: number): string {
  const frames = new Map<string, { index: number; frame: object }>();
  const indexOf = ({ name, file, line }: ProfileFrame) => {
    const key = `${name} ${file}:${line}`;
    const entry = frames.get(key) ?? { index: frames.size, frame: { name, file, line } };
    frames.set(key, entry);
    return entry.index;
  };
  const profiles = workers.map(({ instance, pid, looks, stacks }) => {
    const weights = stacks.map(({ count }) => (count * seconds) / looks);
    return {
      type: "sampled",
      name: `${instance}, pid ${pid}`,
      unit: "seconds",
      weights,
      startValue: 0,
      endValue: weights.reduce((sum, each) => sum + each, 0),
      samples: stacks.map((stack) => stack.frames.map(indexOf).reverse()),
    };
  });
  const shared = { frames: [...frames.values()].map(({ frame }) => frame) };
  const $schema = "https://www.speedscope.app/file-format-schema.json";
  return JSON.stringify({ exporter: "podbreak", $schema, shared, profiles });
}

const [WIDTH, ROW, CHARACTER] = [1200, 17, 7];
const [OWN_COLOUR, LIBRARY_COLOUR] = ["#f59e5b", "#cdd6e0"];

interface Box {
  frame: ProfileFrame;
  count: number;
  callees: Map<string, Box>;
}

/** Callers are at the top. It has no script, and a box's title shows when the pointer is on it. */
function flameGraph(workers: readonly WorkerSamples[]): string {
  const root: Box = { frame: { name: "all", file: "", line: 0, isOwn: false }, count: 0, callees: new Map() };
  for (const { frames, count } of workers.flatMap(({ stacks }) => stacks)) {
    let box = root;
    root.count += count;
    for (const frame of frames.toReversed()) {
      const key = `${frame.name} ${frame.file}:${frame.isOwn ? frame.line : ""}`;
      const callee = box.callees.get(key) ?? { frame, count: 0, callees: new Map() };
      box.callees.set(key, callee);
      box = callee;
      box.count += count;
    }
  }
  const drawn: string[] = [];
  let rows = 1;
  function draw({ frame, count, callees }: Box, left: number, row: number): number {
    const width = (WIDTH * count) / root.count;
    if (!(width >= 0.5)) return width;
    rows = Math.max(rows, row + 1);
    const place = (file: string) =>
      file ? `${frame.name} (${file}${frame.isOwn ? `:${frame.line}` : ""})` : frame.name;
    const title = `${place(frame.file)}: ${((100 * count) / root.count).toFixed(1)}%`;
    const label = [...place(basename(frame.file))].slice(0, Math.max(0, Math.floor((width - 6) / CHARACTER))).join("");
    drawn.push(
      `<g transform="translate(${left.toFixed(1)} ${row * ROW})"><title>${escaped(title)}</title>` +
        `<rect width="${width.toFixed(1)}" height="${ROW}" stroke="#fff" fill="${frame.isOwn ? OWN_COLOUR : LIBRARY_COLOUR}"/>` +
        `<text x="3" y="12">${label.length > 2 ? escaped(label) : ""}</text></g>`,
    );
    const ordered = [...callees.values()].sort((a, b) => b.count - a.count);
    ordered.reduce((at, callee) => at + draw(callee, at, row + 1), left);
    return width;
  }
  draw(root, 0, 0);
  const attributes = `xmlns="http://www.w3.org/2000/svg" class="podbreak" viewBox="0 0 ${WIDTH} ${rows * ROW}"`;
  return `<svg ${attributes} font-family="monospace" font-size="11.5">\n${drawn.join("\n")}\n</svg>\n`;
}

function escaped(text: string): string {
  return text.replace(/\p{Cc}/gu, " ").replace(/[<>&]/g, (each) => `&#${each.charCodeAt(0)};`);
}
