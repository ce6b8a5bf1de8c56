import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Answer } from "../support/mcp.js";
import { type App, fixture, type Service } from "../support/service.js";
import { workerOf } from "../support/services/http.js";

export const FOLDER = fixture("patching");

export const gunicorn = (module: string, ...flags: string[]): App => ({
  folder: FOLDER,
  command: ["python", "-m", "gunicorn", `${module}:app`, "--bind", "{host}:{port}", "--workers", "2", ...flags],
  workers: 2,
});

/** A file, a text that it has once, and what replaces that. With no old text, the file is new. */
export type Replacement = [file: string, old: string, fresh: string];

/** A copy of the fixture, to edit. */
export class Copy implements Disposable {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "podbreak-checkout-")));

  constructor() {
    this.reset();
  }

  path(file: string): string {
    return join(this.root, file);
  }

  edit(...replacements: Replacement[]): void {
    for (const [file, old, fresh] of replacements) {
      const pieces = old ? readFileSync(this.path(file), "utf8").split(old) : ["", ""];
      assert.equal(pieces.length, 2, `${old} in ${file}`);
      writeFileSync(this.path(file), pieces.join(fresh));
    }
  }

  /** The first line that holds the text. */
  lineOf(file: string, text: string): number {
    const lines = readFileSync(this.path(file), "utf8").split("\n");
    return lines.findIndex((line) => line.includes(text)) + 1;
  }

  reset(): void {
    for (const name of readdirSync(this.root)) rmSync(this.path(name), { recursive: true });
    for (const name of readdirSync(FOLDER).filter((each) => each.endsWith(".py")))
      copyFileSync(join(FOLDER, name), this.path(name));
  }

  [Symbol.dispose](): void {
    rmSync(this.root, { recursive: true });
  }
}

/** The one answer that all workers give. */
export async function answersOf(service: Service, workers = 2): Promise<Answer> {
  const answers = new Map<string, Answer>();
  while (answers.size < workers) {
    for (const reply of await Promise.all(Array.from({ length: 2 * workers }, () => service.get("/answers")))) {
      assert.equal(reply.status, 200, reply.body);
      answers.set(workerOf(reply), JSON.parse(reply.body));
    }
  }
  const [first] = answers.values();
  for (const each of answers.values()) assert.deepEqual(each, first);
  return first;
}
