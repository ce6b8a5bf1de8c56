import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll } from "vitest";
import { type Answer, Mcp } from "../support/mcp.js";
import { markIn } from "../support/service.js";

export const sample = (path: string) => join(import.meta.dirname, "samples", path);

/** Where a sample has the comment `# mark: NAME`. */
export const mark = (path: string, name: string) => markIn(sample(path), name);

export const at = ({ file, line }: { file: string; line: number }) => `${file}:${line}`;

export const printed = ({ output, entries }: Answer): string[] => (output ?? entries).map(({ text }: Answer) => text);

/** One server for a suite. Each test's sessions end with the test. */
export function sharedServer(source: string): { mcp: Mcp } {
  const server = {} as { mcp: Mcp };
  beforeAll(async () => {
    server.mcp = await Mcp.start(["--source", source], { PYTHONDONTWRITEBYTECODE: "1" });
  });
  afterEach(() => server.mcp.attempt("session_stop"));
  afterAll(() => server.mcp.close());
  return server;
}

export function isAlive(pid: number): boolean {
  try {
    return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
