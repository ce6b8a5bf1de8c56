import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { dockerClient } from "../../src/runtime/docker/client.js";
import { demultiplex } from "../../src/runtime/docker/multiplex.js";
import type { LogLine, LogOptions } from "../../src/runtime/instance.js";
import { docker } from "../support/docker.js";
import { gateway } from "../support/gateway.js";
import { podbreak, start } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";
import { ENGINE_SOCKET, forwardEngine, socketLack } from "./forwarder.js";
import { IDLE, runContainer, write } from "./plain-containers.js";

const NEVER = new AbortController().signal;
const KIB = 1024;

/** A container that has run the program to its end. */
async function ran(program: string, flags: string[] = []) {
  const container = await runContainer(["python", "-u", "-X", "utf8", "-c", program], flags);
  await docker("wait", container.name);
  return container;
}

async function logOf(name: string, options: LogOptions = {}): Promise<LogLine[]> {
  const [instance] = await dockerClient(".").resolve({ kind: "container", name }, NEVER);
  const lines: LogLine[] = [];
  for await (const line of instance?.logs(options, NEVER) ?? []) lines.push(line);
  return lines;
}
const textOf = async (name: string, options?: LogOptions) => (await logOf(name, options)).map(({ text }) => text);

it("Docker's frames are read the same wherever the reads cut them", async () => {
  const frames = fc.array(fc.tuple(fc.constantFrom(1, 2), fc.uint8Array()));
  await fc.assert(
    fc.asyncProperty(frames, fc.integer({ min: 1, max: 20 }), async (sent, size) => {
      const wire = Buffer.concat(sent.flatMap(([id, bytes]) => [Buffer.of(id, 0, 0, 0, 0, 0, 0, bytes.length), bytes]));
      const reads = Array.from({ length: wire.length }, (_, index) => wire.subarray(index * size, (index + 1) * size));
      const received: [number, Uint8Array][] = [];
      for await (const piece of demultiplex(Readable.from(reads))) received.push(piece);
      const byByte = (pieces: typeof received) => pieces.flatMap(([id, bytes]) => [...bytes].map((each) => [id, each]));
      expect(byByte(received)).toEqual(byByte(sent));
    }),
  );
});

describeUnless(socketLack, "a container's log", () => {
  it.each([
    ["without a TTY", []],
    ["with a TTY", ["--tty"]],
  ])("is exact %s, long lines and text that looks like framing included", async (_, flags) => {
    const short = ["\x01\0\0\0\0\0\0\x05 frame", "", "  größe 🐍 ", "2020-01-01T00:00:00.000000000Z own stamp"];
    const sizes = [16 * KIB - 1, 16 * KIB, 16 * KIB + 1, 32 * KIB, 100 * KIB];
    await using container = await ran(
      `print(*${JSON.stringify(short)}, *(("0123456789" * n)[:n] for n in [${sizes}]), "no line end", sep="\\n", end="")`,
      flags,
    );
    const long = sizes.map((size) => "".padEnd(size, "0123456789"));
    expect(await textOf(container.name)).toEqual([...short, ...long, "no line end"]);
  });

  it("is exact when it arrives three bytes at a time", async () => {
    await using container = await ran("print('größe'); print('two')");
    using engine = await forwardEngine({ pieceBytes: 3 });
    const { stdout } = await podbreak(["logs", container.name], { env: { DOCKER_HOST: engine.url } });
    expect(stdout).toBe("größe\ntwo\n");
  });

  it("is followed through a reset and through requests to wait, each of which names podbreak", async () => {
    await using container = await runContainer(IDLE);
    await write(container.name, "one\n");
    const [told, agents] = [new Set(), new Set()];
    const before = ({ url, headers }) => {
      agents.add(headers["user-agent"]?.split("/")[0]);
      return !told.has(url) && told.add(url) && { status: 429, headers: { "retry-after": "0" } };
    };
    const engine = await gateway({ socketPath: ENGINE_SOCKET, before });
    await using following = await start(["logs", "-f", container.name], {
      env: { DOCKER_HOST: `tcp://127.0.0.1:${engine.port}` },
    });
    await following.until(/one\n/);
    engine.drop();
    await write(container.name, "two\n");
    await following.until(/two\n/);
    await docker("stop", container.name);
    expect([await following.exited, following.stdout, following.stderr]).toEqual([0, "one\ntwo\n", ""]);
    expect(agents).toEqual(new Set(["podbreak"]));
  });

  it("can be cut by run, by time and by count", async () => {
    await using container = await ran(
      "with open('/runs', 'a') as runs: runs.write('x'); print('start', runs.tell()); print('end', runs.tell())",
    );
    await docker("start", "--attach", container.name);
    const all = await logOf(container.name);
    expect(all.map(({ text }) => text)).toEqual(["start 1", "end 1", "start 2", "end 2"]);

    const logs = async (...flags: string[]) => (await podbreak(["logs", container.name, ...flags])).stdout;
    expect(await logs("--previous")).toBe("start 1\nend 1\n");
    expect(await textOf(container.name, { previous: true, tail: 1 })).toEqual(["end 1"]);
    expect(await textOf(container.name, { since: new Date(all[2]?.time ?? "") })).toEqual(["start 2", "end 2"]);
    expect(await logs("--since", "1h", "--tail", "1")).toBe("end 2\n");
    expect(await logs("--since", "1ms")).toBe("");
  });
});
