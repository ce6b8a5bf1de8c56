import { spawn } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { duration } from "../../src/cli/grammar/values.js";
import { parseLocation } from "../../src/inspect/source/location.js";
import { packageVersion } from "../../src/package-files.js";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { executable, podbreak, podbreakJson, Running, start } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { startLocal } from "../support/service.js";
import { answerTo, at, SITUATIONS } from "../support/situations.js";

const folder = suiteFolder();

describe("the command line", () => {
  it("has a version, and help with examples", async () => {
    expect((await podbreak(["--version"])).stdout).toBe(`${packageVersion()}\n`);
    expect(await podbreak(["snapshot", "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("podbreak snapshot compose/api --replay"),
    });
  });

  it.each(["--help", "plan --help", "--version", "completion bash"])(
    "ends quietly when the reader of `%s` has left",
    async (command) => {
      await using running = await start(command.split(" "));
      running.child.stdout.destroy();
      expect({ status: await running.exited, stderr: running.stderr }).toEqual({ status: 0, stderr: "" });
    },
  );

  it("reads durations and locations, Windows paths among them", () => {
    expect(["30", "500ms", "2m", "1h30m", ".5"].map(duration)).toEqual([30, 0.5, 120, 5400, 0.5]);
    expect(["C:\\src\\a.py:7", 'a.py:"if x: y"', "a.py:x = {1: 2}", "Cart.total"].map(parseLocation)).toEqual([
      { file: "C:\\src\\a.py", line: 7 },
      { file: "a.py", statement: "if x: y" },
      { file: "a.py", statement: "x = {1: 2}" },
      { function: "Cart.total" },
    ]);
  });

  it("completes commands, options and choices in bash", async () => {
    symlinkSync(await executable(), join(folder, "podbreak"));
    const complete = (...words: string[]) => {
      const script =
        'eval "$(podbreak completion bash)"; COMP_WORDS=(podbreak "$@"); COMP_CWORD=$#; _podbreak; declare -p COMPREPLY';
      return run(["bash", "-c", script, "bash", ...words], { env: { PATH: `${folder}:${process.env.PATH}` } }).then(
        (array) => array.match(/(?<=\]=")[^"]*/g)?.join(" "),
      );
    };
    expect(
      await Promise.all([complete("sn"), complete("snapshot", "api", "--rep"), complete("get", "-o", "")]),
    ).toEqual(["snapshot", "--replay", "text wide json yaml"]);
  });

  it("has a doctor that names what is wrong, and goes on", async () => {
    const env = { DOCKER_HOST: `unix://${folder}/none.sock`, KUBECONFIG: undefined, HOME: folder };
    const { checks } = await podbreakJson(["doctor", "--source", SITUATIONS.folder, "--debugpy", folder], { env });
    expect(checks.slice(0, 4)).toMatchObject([
      { name: "debugpy", status: "failed" },
      { name: "checkout", status: "ok" },
      { name: "docker", status: "failed", detail: expect.stringContaining("none.sock") },
      { name: "kubernetes", status: "skipped" },
    ]);
  });
});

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
    const env = { ...process.env, XDG_STATE_HOME: join(folder, "state"), TERM: "xterm", NO_COLOR: "", FORCE_COLOR: "" };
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
    expect(readFileSync(join(folder, "state/podbreak/history"), "utf8")).toBe("p doubled * 100\n");
  });
});
