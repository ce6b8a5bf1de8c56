import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { copyOfFolder, folderWith } from "../support/folders.js";
import { localsOf, Mcp } from "../support/mcp.js";
import { podbreak, podbreakJson } from "../support/podbreak.js";
import { anyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { at, isAlive, mark, printed, sample, sharedServer } from "./launching.js";

const { path: python_bin, lack } = anyPython();
const PROGRAMS = sample("programs");
const DIVIDE = mark("programs/crash.py", "divide");

describeUnless(lack, "a launched program", () => {
  const server = sharedServer(PROGRAMS);
  const launch = (input: object) => server.mcp.call("launch", { python_bin, ...input });

  it.each([
    [{ script: "mirror.py" }, ["mirror.py"]],
    [{ module: "mirror" }, ["-m", "mirror"]],
    [{ code: "import mirror" }, ["-c", "import mirror"]],
  ])("sees exactly what it sees without podbreak: %o", async (program, words) => {
    const own = copyOfFolder(sample("service/lib"));
    await writeFile(join(own, "sitecustomize.py"), "");
    const [args, stdin, env] = [["-x", "two words"], "naïve\n", { COLOUR: "teal", PYTHONPATH: own }];
    const options = { cwd: PROGRAMS, input: stdin, env: { ...process.env, ...env }, encoding: "utf8" } as const;
    const plain = JSON.parse(spawnSync(python_bin, ["-B", ...words, ...args], options).stdout);

    const result = await launch({ ...program, args, stdin, env });
    expect(result).toMatchObject({ stopped: false, exit_code: 3 });
    expect(printed(result).map((line) => JSON.parse(line))).toEqual([plain]);
    expect(plain).toMatchObject({ stdin, customized: join(own, "sitecustomize.py") });
  });

  it("shows and steps through a code string", async () => {
    const { stop } = await launch({
      code: "first = 1\nsecond = first + 1\nraise ValueError(second)",
      stop_on_entry: true,
    });
    expect(stop.source).toContain("> 1 | first = 1");
    expect((await server.mcp.call("step_over")).stop.line).toBe(2);
    const { stop: crash } = await server.mcp.call("continue", { wait_s: 50 });
    expect(crash).toMatchObject({ line: 3, exception: { type: "ValueError" } });
    expect(localsOf(crash)).toEqual({ first: "1", second: "2" });
  });

  it("stops where one of its threads crashes", async () => {
    expect(localsOf((await launch({ script: "threaded.py" })).stop)).toEqual({ job: "'nightly'" });
  });

  it.each(["process", "hook"])("stops once at a crash that bypasses sys.excepthook: %s", async (way) => {
    expect(localsOf((await launch({ script: "unhooked.py", args: [way] })).stop)).toEqual({ job: `'${way}'` });
    expect(await server.mcp.call("continue", { wait_s: 50 })).toMatchObject({
      stop: null,
      exit_code: expect.any(Number),
    });
  });

  it("keeps a signal that it has blocked, which the agent's threads must not take", async () => {
    const code = [
      "import os, signal",
      "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])",
      "os.kill(os.getpid(), signal.SIGUSR1)",
      "print(signal.sigwait([signal.SIGUSR1]).name)",
    ].join("\n");
    expect(printed(await launch({ code }))).toEqual(["SIGUSR1"]);
  });

  it("takes the place of one that has exited", async () => {
    await launch({ code: "pass" });
    await launch({ code: "print(2)" });
    expect(printed(await server.mcp.call("output"))).toEqual(["2"]);
  });

  it("runs through a crash when told to", async () => {
    expect(await launch({ script: "crash.py", break_on_exceptions: false })).toMatchObject({
      stop: null,
      exit_code: 1,
    });
  });

  it("gives the exit code to the step that ends it, and logs its last line", async () => {
    await launch({ script: "crash.py", args: ["one"], breakpoints: ["crash.py:10"] });
    await server.mcp.call("set_breakpoint", { ...DIVIDE, log_message: "among {people}" });
    expect(await server.mcp.call("step_over")).toMatchObject({ stopped: false, exit_code: 0 });
    expect(printed(await server.mcp.call("output")).sort()).toEqual(["12.0", "among ['one']", "sharing ['one']"]);
  });

  it.each([
    [true, /mirror\.py$/],
    [false, /json\/__init__\.py$/],
  ])("steps into a library unless just_my_code is set: %s", async (just_my_code, file) => {
    await launch({ script: "mirror.py", just_my_code, breakpoints: ['mirror.py:"print(json"'] });
    expect((await server.mcp.call("step_in")).stop.file).toMatch(file);
  });

  it("leaves children alone when told to", async () => {
    const breakpoints = [at(mark("programs/family.py", "work"))];
    const result = await launch({
      script: "family.py",
      args: ["subprocess", "fork"],
      breakpoints,
      configure_subprocess: false,
    });
    expect(result).toMatchObject({ stop: null, exit_code: 0 });
    expect(printed(result)).toEqual(["worked by child", "worked by fork"]);
  });

  it("restarts in the same session, where a breakpoint by statement follows an edit", async () => {
    const copy = copyOfFolder(PROGRAMS);
    const script = join(copy, "crash.py");
    const first = await launch({
      source: copy,
      script,
      args: ["one"],
      breakpoints: ['crash.py:"each = total"'],
    });
    await writeFile(script, `# one\n# two\n${await readFile(script, "utf8")}`);

    const second = await server.mcp.call("restart");
    expect(second).toMatchObject({ port: first.port, exit_code: null, stop: { line: DIVIDE.line + 2 } });
    expect(second.breakpoints[0]).toMatchObject({ id: first.breakpoints[0].id, hits: 1 });
    expect(isAlive(first.stop.pid)).toBe(false);
    expect(printed(second)).toEqual(["sharing ['one']"]);

    expect((await server.mcp.call("continue", { wait_s: 50 })).exit_code).toBe(0);
    expect((await server.mcp.call("restart", { breakpoints: ["crash.py:3"] })).stop.line).toBe(3);
  });

  it("does not run in a dry run, nor when a breakpoint is refused", async () => {
    const copy = copyOfFolder(PROGRAMS);
    const witness = join(copy, "ran");
    const input = { python_bin, script: "lingering.py", args: [witness] };
    const rehearsed = await launch({ ...input, dry_run: true });
    expect(rehearsed).toMatchObject({ port: null, command: [python_bin, "lingering.py", witness], cwd: PROGRAMS });
    for (const dry_run of [true, false]) {
      const { error } = await server.mcp.attempt("launch", { ...input, dry_run, breakpoints: ["lingering.py:99"] });
      expect(error.message).toContain("has no line 99");
    }
    expect(existsSync(witness)).toBe(false);
    expect((await server.mcp.attempt("output")).error.code).toBe("NO_SESSION");
  });

  it.each([
    [{}, "INVALID_ARGUMENT", "No program"],
    [{ script: "crash.py", module: "crash" }, "INVALID_ARGUMENT", "Both script and module"],
    [{ script: "absent.py" }, "INVALID_ARGUMENT", "absent.py does not exist"],
    [{ script: "crash.py", cwd: "absent" }, "INVALID_ARGUMENT", "is not a folder"],
    [{ script: "crash.py", python_bin: "/absent/python" }, "INVALID_ARGUMENT", "is not a program"],
    [{ script: "crash.py", python_bin: "/bin/false" }, "NO_PYTHON", "exited with code 1"],
    [{ script: "crash.py", args: ["a\0b"] }, "INVALID_ARGUMENT", "NUL"],
    [{ copy: true }, "INVALID_ARGUMENT", "nothing to copy"],
  ])("is refused with a coded error: %o", async (input, code, message) => {
    const { error } = await server.mcp.attempt("launch", { python_bin, ...input });
    expect(error).toMatchObject({ code, message: expect.stringContaining(message) });
  });

  it.each(["session_stop", "SIGKILL"])("ends with its daemons, and does not run on, after %s", async (ending) => {
    const copy = copyOfFolder(PROGRAMS);
    await using mcp = await Mcp.start(["--source", PROGRAMS]);
    const witness = join(copy, "ran");
    const breakpoints = [at(mark("programs/lingering.py", "held"))];
    const { stop } = await mcp.call("launch", { python_bin, script: "lingering.py", args: [witness], breakpoints });
    const pids: number[] = JSON.parse(localsOf(stop).pids);
    expect(pids.map(isAlive)).toEqual([true, true]);

    if (ending === "SIGKILL") process.kill(mcp.pid, "SIGKILL");
    else await mcp.call("session_stop");
    await vi.waitFor(() => expect(pids.map(isAlive)).toEqual([false, false]), { timeout: 60_000 });
    expect(existsSync(witness)).toBe(false);
  });
});

describeUnless(lack, "podbreak run", () => {
  const flags = ["--python-bin", python_bin];

  it("leads down to a library's frames at a crash, and to a restart once the program has exited", async () => {
    const cwd = folderWith({ "parse.py": "import json\njson.loads('{')\n" });
    const { stdout, stderr } = await podbreak(["run", "parse.py", ...flags], { cwd, input: "down\nc\nwhere\n" });
    expect(stdout).toContain("This is the newest frame. `libraries on` adds");
    expect(stderr).toMatch(/NOT_STOPPED: .*exited with code 1\.\nhint: .*`restart` runs it again/);
  });

  it("takes piped commands, shows the output, and lets the program finish", async () => {
    const input = "p people\nrestart\np total\nc\n";
    const { status, stdout, stderr } = await podbreak(["run", "crash.py", "-b", "share", ...flags, "--", "-a", "b"], {
      cwd: PROGRAMS,
      input,
    });
    expect(stdout).toMatch(/sharing \['-a', 'b'\]\n.*Stopped at crash\.py:5.*\['-a', 'b'\].*sharing.*\n12\n.*6\.0\n$/s);
    expect(stderr).toContain("exited with code 0");
    expect(status).toBe(0);
  });

  it("prints one result with the crash in it, from the project's own environment", async () => {
    const copy = copyOfFolder(PROGRAMS);
    await mkdir(join(copy, "elsewhere"));
    spawnSync(python_bin, ["-m", "venv", "--without-pip", join(copy, ".venv")]);
    const options = { cwd: copy, env: { VIRTUAL_ENV: undefined } };
    const result = await podbreakJson(["run", "crash.py", "--cwd", "elsewhere"], options);
    expect(result).toMatchObject({ status: 0, cwd: join(copy, "elsewhere"), stop: { line: DIVIDE.line } });
    expect(result.command[0]).toBe(join(copy, ".venv/bin/python"));
  });
});
