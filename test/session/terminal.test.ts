import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { testFolder } from "../support/folders.js";
import { executable, Running } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { answerTo, at, SITUATIONS } from "../support/situations.js";

const python = anyPython();

describeUnless(python.lack, "the prompt on a terminal", () => {
  const ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

  it("colours the source, recalls commands across runs, and detaches on Ctrl-C", async () => {
    await using service = await startLocal({ app: SITUATIONS, python: python.path });
    const args = [
      "-c",
      ON_A_TERMINAL,
      process.execPath,
      await executable(),
      "attach",
      service.target,
      "-b",
      at("double-return"),
    ];
    const state = testFolder();
    const env = { ...process.env, XDG_STATE_HOME: state, TERM: "xterm", NO_COLOR: "", FORCE_COLOR: "" };
    for (const [number, keys] of [
      [3, "p doubled * 100\r"],
      [4, "\x1b[A\r"],
    ] as const) {
      await using terminal = new Running(spawn(python.path, args, { cwd: service.source, env }));
      await terminal.until(/\(running\)/);
      const answer = answerTo(service, `/plain/${number}`);
      expect(await terminal.until(/\(podbreak\)/)).toContain("\x1b[35mreturn\x1b[39m");
      terminal.child.stdin.write(keys);
      await terminal.until(new RegExp(`${number * 200}\\r\\n`));
      terminal.child.stdin.write("\x03");
      expect([await terminal.exited, await answer]).toEqual([130, [`plain-${number}`, 2 * number]]);
    }
    expect(readFileSync(join(state, "podbreak/history"), "utf8")).toBe("p doubled * 100\n");
  });
});
