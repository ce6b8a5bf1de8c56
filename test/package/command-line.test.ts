import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { duration } from "../../src/cli/grammar/values.js";
import { parseLocation } from "../../src/inspect/source/location.js";
import { packageVersion } from "../../src/package-files.js";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { executable, podbreak, podbreakJson, start } from "../support/podbreak.js";
import { SITUATIONS } from "../support/situations.js";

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
