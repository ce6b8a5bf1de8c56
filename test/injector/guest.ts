import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import type { ExecStream } from "../../src/runtime/instance.js";
import { REPOSITORY } from "../support/lab.js";

const HEADER_SIZE = 9;

interface Program {
  stdout: PassThrough;
  stderr: string;
  exit(status: number): void;
}

export interface Guest {
  /** As `Instance.exec`. Closing the stream only ends the program's input. */
  exec(command: readonly string[]): ExecStream & { status: Promise<number> };
  /** Runs a program to its end and gives its stdout. */
  run(command: readonly string[]): Promise<string>;
  shutDown(): Promise<void>;
}

/**
 * Boots an arm64 machine that has copies of `folders` at the same paths. `cpu` is QEMU's name for one.
 * `test/lab/arm64-guest.py` describes the frames.
 */
export async function bootGuest(folders: readonly string[], cpu = "cortex-a72"): Promise<Guest> {
  const state = await mkdtemp(join(tmpdir(), "podbreak-guest-"));
  await mkdir(join(state, "files"));
  for (const folder of folders) await cp(folder, join(state, "files", folder), { recursive: true });
  const qemu = spawn(join(REPOSITORY, "test/lab/arm64"), ["boot", state, cpu], { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(qemu, "close");
  const programs = new Map<number, Program>();
  let lastNumber = 0;

  function send(kind: string, number: number, data: Buffer = Buffer.alloc(0)): void {
    const header = Buffer.alloc(HEADER_SIZE, kind);
    header.writeUInt32BE(number, 1);
    header.writeUInt32BE(data.length, 5);
    qemu.stdin.write(Buffer.concat([header, data]));
  }

  function receive(kind: string, program: Program | undefined, data: Buffer): void {
    if (kind === "r") qemu.emit("ready");
    else if (kind === "o") program?.stdout.write(data);
    else if (kind === "e" && program) program.stderr += data;
    else program?.exit(Number(data.toString()));
  }

  let unread = Buffer.alloc(0);
  qemu.stdin.on("error", () => {}); // every program's stdout ends when the guest does
  qemu.stdout.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= HEADER_SIZE && unread.length >= HEADER_SIZE + unread.readUInt32BE(5)) {
      const end = HEADER_SIZE + unread.readUInt32BE(5);
      receive(unread.toString("latin1", 0, 1), programs.get(unread.readUInt32BE(1)), unread.subarray(HEADER_SIZE, end));
      unread = unread.subarray(end);
    }
  });
  qemu.on("close", () => {
    for (const program of programs.values()) program.exit(-1);
  });

  const guest: Guest = {
    exec(command) {
      const number = ++lastNumber;
      const program: Program = { stdout: new PassThrough(), stderr: "", exit: () => {} };
      const status = new Promise<number>((resolve) => {
        program.exit = (code) => {
          programs.delete(number);
          program.stdout.end();
          resolve(code);
        };
      });
      programs.set(number, program);
      send("x", number, Buffer.from(JSON.stringify(command)));
      const stdin = new Writable({
        write(chunk, _, done) {
          send("i", number, chunk);
          done();
        },
      });
      const close = async () => send("c", number);
      return { stdin, stdout: program.stdout, diagnostics: () => program.stderr, close, status };
    },

    async run(command) {
      const stream = guest.exec(command);
      await stream.close();
      const [output, status] = await Promise.all([text(stream.stdout), stream.status]);
      if (status !== 0) throw new Error(`${command.join(" ")} failed (${status}):\n${output}${stream.diagnostics()}`);
      return output;
    },

    async shutDown() {
      qemu.kill("SIGKILL");
      await closed;
      await rm(state, { recursive: true });
    },
  };

  if (await Promise.race([once(qemu, "ready").then(() => true), closed.then(() => false)])) return guest;
  throw new Error(`The guest did not boot:\n${await readFile(join(state, "console"), "utf8").catch(() => "")}`);
}
