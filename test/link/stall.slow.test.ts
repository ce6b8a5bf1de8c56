import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { startHelperRelay } from "../../src/link/start.js";
import type { ExecStream } from "../../src/runtime/instance.js";
import { parseTarget } from "../../src/runtime/target.js";
import { dockerLack } from "../support/docker.js";
import { anyPython, everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { APPS, startContainer } from "../support/service.js";

const { signal } = new AbortController();
const python = anyPython();

/** Starts a relay on a stream that carries that many bytes to it, and then neither carries more nor ends. */
async function stallAfter(bytes: number, path: string, exec: (command: readonly string[]) => Promise<ExecStream>) {
  let left = bytes;
  const stalling = async (command: readonly string[]): Promise<ExecStream> => {
    const stream = await exec(command);
    const stdin = new Writable({
      write(chunk: Buffer, _, done) {
        if (left > 0) stream.stdin.write(chunk.subarray(0, left));
        left -= chunk.length;
        done();
      },
    });
    return { ...stream, stdin, close: async () => {} };
  };
  await startHelperRelay(stalling, path, "test", signal).catch(() => {});
}

/** Runs the relay's command here, behind `prefix`. `exit` is its status or its signal, with its stderr. */
function child(prefix: string[] = []) {
  let report = (_: unknown) => {};
  let end = () => {};
  return {
    exit: new Promise((resolve) => {
      report = resolve;
    }),
    async exec(command: readonly string[]): Promise<ExecStream> {
      const [program = "", ...args] = [...prefix, ...command];
      const process = spawn(program, args);
      end = () => process.kill("SIGKILL");
      process.stdin.on("error", () => {});
      void Promise.all([once(process, "exit"), text(process.stderr)]).then(([[status, killer], stderr]) =>
        report({ status: status ?? killer, stderr }),
      );
      return { stdin: process.stdin, stdout: process.stdout, diagnostics: () => "", close: async () => {} };
    },
    [Symbol.dispose]: () => end(),
  };
}

const QUIETLY = { status: 0, stderr: "" };

describeUnless(python.lack, "a relay whose stream stalls", () => {
  it.concurrent.each([0, 2, 1000, 50_000])("exits with status 0 after %i bytes", async (bytes) => {
    using relay = child();
    await stallAfter(bytes, python.path, relay.exec);
    expect(await relay.exit).toEqual(QUIETLY);
  });

  it.concurrent.each(everyPython().filter(({ lack }) => !lack))("exits on Python $version", async ({ path }) => {
    using relay = child();
    await stallAfter(50_000, path, relay.exec);
    expect(await relay.exit).toEqual(QUIETLY);
  });

  it.concurrent("exits when its output is full and unread, though it inherits a blocked SIGALRM", async () => {
    const clog = `
import fcntl, os, signal, sys
reading, writing = os.pipe()
os.set_inheritable(reading, True)
os.write(writing, bytes(fcntl.fcntl(writing, 1032)))  # F_GETPIPE_SZ
os.dup2(writing, 1)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
os.execv(sys.argv[1], sys.argv[1:])`;
    using relay = child([python.path, "-c", clog]);
    await stallAfter(Infinity, python.path, relay.exec);
    expect(await relay.exit).toEqual(QUIETLY);
  });

  it.concurrent("exits with status 0 when its input ends in the middle of its code", async () => {
    using relay = child(["sh", "-c", 'dd bs=1 count=20000 status=none | "$@"', "sh"]);
    await stallAfter(Infinity, python.path, relay.exec);
    expect(await relay.exit).toEqual(QUIETLY);
  });

  it.concurrent("stays for longer than the lease while its code keeps arriving", async () => {
    using process = child();
    const slowly = async (command: readonly string[]) => {
      const stream = await process.exec(command);
      const [stdin, stdout] = [new PassThrough(), stream.stdout.pipe(new PassThrough())];
      let pauses = 3;
      stdin.pipe(
        new Writable({
          async write(chunk: Buffer, _, done) {
            for (let at = 0; at < chunk.length; at += 20_000) {
              if ((at > 0 || pauses === 3) && pauses-- > 0) await new Promise((resolve) => setTimeout(resolve, 3600));
              stream.stdin.write(chunk.subarray(at, at + 20_000));
            }
            done();
          },
        }),
      );
      return { ...stream, stdin, stdout };
    };
    const relay = await startHelperRelay(slowly, python.path, "test", signal);
    expect(await relay.call("listeners", {})).toBeInstanceOf(Array);
    await relay.close();
  });
});

describeUnless(dockerLack, "a relay in a container whose stream stalls", () => {
  it.concurrent.each(["exec", "startHelper", "startCopy"] as const)("exits after %s", async (start) => {
    await using service = await startContainer({ app: APPS.gunicornSync });
    const workers = await service.ready();
    const [instance] = await parseTarget(service.target, { folder: service.source }).find(signal);
    let stream: ExecStream;
    let ended: Promise<unknown>;
    await stallAfter(50_000, "/usr/local/bin/python3", async (command) => {
      const started = await instance[start](command, signal);
      stream = "stream" in started ? started.stream : started;
      ended = once(stream.stdout, "end");
      return stream;
    });
    await ended;
    await stream.close();
    expect(stream.diagnostics()).toBe("");
    expect(await service.ready()).toEqual(workers);
  });
});
