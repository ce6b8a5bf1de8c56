import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { enoughRoom, requireRoomToLoad } from "../../src/link/headroom.js";
import { pythonSource } from "../../src/link/python.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

const python = anyPython();
const MIB = 2 ** 20;

/** Whether the real bootstrap loads what it is sent, when the cgroups give that report. */
async function loads(report: string, enough: string): Promise<boolean> {
  const child = spawn(python.path, ["-I", "-S", "-B", "-c", pythonSource("bootstrap.py")]);
  const cgroups = `${pythonSource("podbreak_relay/cgroups.py")}\nreport = lambda: ${JSON.stringify(report)}`;
  const messages = [cgroups, enough, "", "import posix; posix.write(1, b'loaded'); posix._exit(0)"];
  child.stdin.end(messages.map((each) => `${Buffer.byteLength(each)}\n${each}`).join(""));
  const [output] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return output.endsWith("loaded");
}

describeUnless(python.lack, "the bootstrap, which is sent the relay before its room is known,", () => {
  const both = ["memory", "pids"];
  it.each([
    [`${12 * MIB} 16`, both, [], true],
    [`${12 * MIB - 1} 16`, both, [], false],
    [`${12 * MIB} 15`, [], [], false],
    ["-4096 unlimited", [], [], false],
    ["unknown unknown", [], [], true],
    ["unlimited unlimited", ["pids"], [], true],
    ["unlimited unlimited", ["memory"], [], false],
    ["unlimited unknown", ["pids"], [], false],
    ["unknown unknown", both, both, true],
  ])(
    "and the host agree on %s under the limits %j, with room found under %j",
    async (room, limits, roomFound, isEnough) => {
      const place = { name: "api", limits };
      const stream = { stdin: new PassThrough(), stdout: new PassThrough(), diagnostics: () => "", roomFound };
      const report = `podbreak-room ${room}`;
      expect(await loads(report, enoughRoom(place, stream))).toBe(isEnough);
      const judged = expect(() => requireRoomToLoad(`${report}\n`, place, stream));
      if (isEnough) judged.not.toThrow();
      else judged.toThrow(expect.objectContaining({ code: "LIMIT_EXCEEDED" }));
    },
  );
});
