import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startRelay } from "../../src/link/start.js";
import type { Instance } from "../../src/runtime/instance.js";
import { clusterLack, createNamespace, eventually, type Namespace } from "../support/kubernetes.js";
import { describeUnless } from "../support/requirements.js";
import { instanceOf, loadImages, logsOf, pod, signal, withoutPython, withPython } from "./objects.js";

/** Logs a little, then echoes on port 7000 until it reads a dot. */
const ECHO_SERVER = `
import socketserver
class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while (data := self.request.recv(65536)) not in (b"", b"."):
            self.request.sendall(data)
server = socketserver.ThreadingTCPServer(("127.0.0.1", 7000), Echo)
print("first", "x" * 40000, "", "naïve ✓", sep="\\n")
server.serve_forever()`;

const digest = (data: Buffer) => createHash("sha256").update(data).digest("hex");

describeUnless(clusterLack, "a running pod", () => {
  let namespace: Namespace;
  let instance: Instance;
  const python = (code) => instance.exec(["python", "-c", code], signal);
  const outputOf = async (...command) => text((await instance.exec(command, signal)).stdout);

  beforeAll(async () => {
    await loadImages();
    namespace = await createNamespace("baseline");
    const main = {
      ...withPython("main", ECHO_SERVER),
      workingDir: "/tmp",
      ports: [{ containerPort: 7000 }, { containerPort: 53, protocol: "UDP" }],
      livenessProbe: { exec: { command: ["true"] }, periodSeconds: 600, timeoutSeconds: 60, failureThreshold: 2 },
      readinessProbe: { tcpSocket: { port: 1 } },
    };
    const crashesOnce = withoutPython(
      "main",
      "[ -e /state/ran ] && echo second && exec sleep infinity; echo first; >/state/ran; exit 1",
    );
    await namespace.apply(
      pod("echo", [main]),
      pod("restarted", [{ ...crashesOnce, volumeMounts: [{ name: "state", mountPath: "/state" }] }], {
        volumes: [{ name: "state", emptyDir: {} }],
      }),
    );
    await namespace.until("pod/echo", ".status.phase", "Running");
    instance = await instanceOf(namespace, "echo");
    await eventually(async () => expect(await logsOf(instance)).toHaveLength(4));
  });
  afterAll(() => namespace?.remove());

  it("has its probes, ports and working directory in its configuration", () => {
    expect(instance.config).toMatchObject({
      workingDir: "/tmp",
      ports: [{ container: 7000 }],
      probes: [
        { kind: "liveness", handler: "exec", periodS: 600, timeoutS: 60, failureThreshold: 2 },
        { kind: "readiness", handler: "tcp", periodS: 10, timeoutS: 1, failureThreshold: 3 },
      ],
    });
  });

  describe("logs", () => {
    it("are whole lines with times, however long", async () => {
      const lines = (await logsOf(instance)).slice(0, 4);
      expect(lines.map((line) => line.text)).toEqual(["first", "x".repeat(40000), "", "naïve ✓"]);
      for (const { time } of lines) expect(time).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z$/);
    });

    it("can be cut by count, and by time to the millisecond", async () => {
      const all = await logsOf(instance);
      expect(await logsOf(instance, { tail: 1 })).toEqual(all.slice(-1));
      expect(await logsOf(instance, { tail: 0 })).toEqual([]);
      expect(await logsOf(instance, { since: new Date(all[0].time) })).toEqual(all);
      expect(await logsOf(instance, { since: new Date(Date.parse(all.at(-1).time) + 1) })).toEqual([]);
    });

    it("can be followed until the caller aborts", async () => {
      const stop = new AbortController();
      const lines = instance.logs({ follow: true, tail: 1 }, stop.signal)[Symbol.asyncIterator]();
      await lines.next();
      await outputOf("sh", "-c", "echo later >/proc/1/fd/1");
      expect((await lines.next()).value.text).toBe("later");
      const next = lines.next();
      stop.abort();
      await expect(next).rejects.toMatchObject({ code: "TIMEOUT" });
    });

    it("reach back to the run before a restart, if there was one", async () => {
      await eventually(async () => {
        const restarted = await instanceOf(namespace, "restarted");
        expect(await logsOf(restarted)).toMatchObject([{ text: "second" }]);
        expect(await logsOf(restarted, { previous: true })).toMatchObject([{ text: "first" }]);
      });
      await expect(logsOf(instance, { previous: true })).rejects.toMatchObject({ code: "TARGET_NOT_FOUND" });
    });
  });

  describe("exec", () => {
    it("passes arguments untouched", async () => {
      expect(await outputOf("printf", "[%s]", "a b", "", "&x=+%20\n✓")).toBe("[a b][][&x=+%20\n✓]");
    });

    it("carries megabytes both ways, to the last byte", async () => {
      const data = randomBytes(8 << 20);
      const stream = await instance.exec(["head", "-c", `${data.length}`], signal);
      stream.stdin.write(data);
      expect(digest(await buffer(stream.stdout))).toBe(digest(data));
      expect(stream.diagnostics()).toBe("");
    });

    it("holds a program back while its output is not read", async () => {
      const stream = await python(`
import os, select
os.set_blocking(1, False)
sent = 0
while sent < 1 << 28 and select.select([], [1], [], 1)[1]:
    sent += os.write(1, bytes(65536))
open("/tmp/sent", "w").write(str(sent))`);
      const sent = await eventually(async () => {
        const count = Number(await outputOf("cat", "/tmp/sent"));
        expect(count).toBeGreaterThan(0);
        return count;
      });
      expect(sent).toBeLessThan(1 << 28);
      expect(stream.stdout.readableLength).toBeLessThan(1 << 20);
      await stream.close();
    });

    it("keeps the end of stderr, and the exit status", async () => {
      const stream = await python("import sys; sys.stderr.write('x' * 100000 + 'the end'); sys.exit(3)");
      await text(stream.stdout);
      expect(stream.diagnostics()).toMatch(/^x{4000,4096}the end\n.*exit code:? 3/s);
    });

    it("ends stdout, and says why, when the program is missing", async () => {
      const stream = await instance.exec(["no-such-program"], signal);
      expect(await text(stream.stdout)).toBe("");
      expect(stream.diagnostics()).toMatch(/"no-such-program": executable file not found/);
      expect(stream.failure()).toBeUndefined();
    });

    it("shows the program the end of its input on close", async () => {
      const stream = await python(
        "import sys; print(flush=True); data = sys.stdin.read(); open('/tmp/got', 'w').write(data)",
      );
      await once(stream.stdout, "data");
      stream.stdin.write("last words");
      await stream.close();
      await eventually(async () => expect(await outputOf("cat", "/tmp/got")).toBe("last words"));
    });

    it("outlives the signal that covered its start", async () => {
      const start = new AbortController();
      const stream = await instance.exec(["head", "-c", "2"], start.signal);
      start.abort();
      stream.stdin.write("ok");
      expect(await text(stream.stdout)).toBe("ok");
      await expect(instance.exec(["true"], start.signal)).rejects.toMatchObject({ code: "TIMEOUT" });
    });
  });

  describe("dial", () => {
    it("reaches a port on the pod's loopback, and ends when the pod's side does", async () => {
      const data = Buffer.from(randomBytes(2 << 20).toString("hex"));
      const socket = await instance.dial(7000, signal);
      const chunks: Buffer[] = [];
      let received = 0;
      socket.write(data);
      for await (const chunk of socket) {
        chunks.push(chunk);
        received += chunk.length;
        if (received === data.length) socket.write(".");
      }
      expect(digest(Buffer.concat(chunks))).toBe(digest(data));
    });

    it("still delivers the answer after our side has ended", async () => {
      const socket = await instance.dial(7000, signal);
      expect(await text(socket.end("question"))).toBe("question");
    });

    it("reports a port that nothing listens on", async () => {
      const socket = await instance.dial(7001, signal);
      await expect(text(socket)).rejects.toThrow(/port 7001 of pod echo: .*refused/s);
    });
  });

  it("is not mistaken for one without Python when its container exits after it was looked up", async () => {
    const waits = withoutPython("main", "until [ -e /tmp/go ]; do sleep 0.1; done");
    await namespace.apply(pod("exiting", [waits, withoutPython("stays")], { restartPolicy: "Never" }));
    await namespace.until("pod/exiting", ".status.phase", "Running");
    const stale = await instanceOf(namespace, "exiting", { container: "main" });
    await text((await stale.exec(["touch", "/tmp/go"], signal)).stdout);
    await eventually(async () =>
      expect((await instanceOf(namespace, "exiting", { container: "main" })).state).toBe("stopped"),
    );
    await expect(startRelay(stale, undefined, signal)).rejects.toMatchObject({ code: "TARGET_NOT_RUNNING" });
  });

  it("ends its streams when it is deleted, and is then not found", async () => {
    const stream = await python("import signal; print(flush=True); signal.pause()");
    await once(stream.stdout, "readable");
    await namespace.kubectl("delete", "pod/echo");
    await text(stream.stdout);
    stream.stdin.write("nobody listens");
    await stream.close();
    await expect(python("")).rejects.toMatchObject({ code: "TARGET_NOT_FOUND" });
  });
});
