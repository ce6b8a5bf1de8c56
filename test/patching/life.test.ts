import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { run } from "../support/command.js";
import { testFolder } from "../support/folders.js";
import { type Answer, localsOf, Mcp } from "../support/mcp.js";
import { podbreak, podbreakJson, start } from "../support/podbreak.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { answersOf, Copy, gunicorn, type Replacement } from "./checkout.js";

const PLAIN: Replacement = ["pricing.py", '"plain"\n', '"patched"\n'];
const FIX: Replacement = ["pricing.py", "return 10 // people", "return 10 // max(people, 1)"];
/** It moves every later line, and adds one that fails. */
const SHIFT: Replacement = ["pricing.py", "(people):\n", "(people):\n    spare = people + 1\n    assert people != 7\n"];
const soon = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 20_000 });

for (const { version, path, lack } of ["3.11", "3.12"].map((each) => python(each, WEB_MODULES))) {
  describeUnless(lack, `a patch on Python ${version}`, () => {
    let service: Service;
    let mcp: Mcp;
    let container: string;
    const copy = new Copy();
    beforeAll(async () => {
      service = await startLocal({ app: gunicorn("on_flask", "--threads", "4"), python: path });
      [mcp, container] = [await Mcp.start(["--source", copy.root]), service.target];
    });
    afterEach(async () => {
      await mcp.call("patch", { container, revert: true });
      copy.reset();
    });
    afterAll(async () => {
      await Promise.all([mcp?.close(), service?.stop()]);
      copy[Symbol.dispose]();
    });
    const plain = async () => (await answersOf(service)).plain;
    const patch = (input: object = {}) => mcp.call("patch", { container, ...input });
    const cli = (...args: string[]) => start(["patch", container, ...args], { cwd: copy.root });
    const share = (people: number) =>
      service.get("/share", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ people }),
      });

    it.each(["SIGINT", "SIGKILL"] as const)(
      "says what it changes, is shown by describe, and ends at %s",
      async (signal) => {
        copy.edit(PLAIN);
        await using running = await cli();
        await running.until(/Armed/, "stderr");
        expect([running.stdout, await plain()]).toEqual([
          "Patching plain in pricing.py\nLive in 2 workers.\n",
          "patched",
        ]);
        const described = async () => (await podbreak(["describe", container], { cwd: copy.root })).stdout;
        expect(await described()).toMatch(/Patch: +live, in pid \d+, \d+\n/);
        expect((await mcp.attempt("patch", { container })).error.code).toBe("ALREADY_ATTACHED");

        running.child.kill(signal);
        await running.exited;
        if (signal === "SIGINT")
          expect([await plain(), running.stderr]).toEqual(["plain", expect.stringContaining("back in 2")]);
        await soon(async () =>
          expect([await plain(), await described()]).toEqual(["plain", expect.not.stringContaining("Patch:")]),
        );
      },
    );

    it("ends with its MCP client, or when another podbreak asks", async () => {
      copy.edit(PLAIN);
      const other = await Mcp.start(["--source", copy.root]);
      await other.call("patch", { container });
      await other.close();
      await soon(async () => expect(await plain()).toBe("plain"));

      await using running = await cli();
      await running.until(/Armed/, "stderr");
      expect((await patch({ revert: true })).workers).not.toEqual([]);
      expect([await running.exited, await plain()]).toEqual([1, "plain"]);
      expect(running.stderr).toContain("another podbreak asked");
    });

    it("applies each save and sends the failing request again, and keeps the last good patch", async () => {
      await using running = await cli("--watch", "--resend");
      await running.until(/repeats its side effects/);
      await running.until(/Armed/, "stderr");
      expect((await share(0)).status).toBe(500);
      await running.until(/Caught POST \/share → 500: ZeroDivisionError in untouched/);
      await running.until(/Each save is applied/, "stderr");
      copy.edit(FIX);
      expect(await running.until(/"each":30}/)).toContain("POST /share: 500 → 200");
      copy.edit(["pricing.py", "max(people, 1)", "max(people, 1"]);
      await running.until(/Refused pricing.py:\d+: SyntaxError.*\nNothing was changed/);
      expect((await share(0)).status).toBe(200);
      copy.edit(["pricing.py", "max(people, 1", "people + 0"]);
      await running.until(/POST \/share: 200 → 500/);
    });

    it("sends a request that a snapshot captured", async () => {
      const { probe_id } = await mcp.call("snapshot", { container, status: "5xx", wait: false });
      await share(0);
      const [{ request }] = (await mcp.call("snapshot", { probe_id })).snapshots;
      copy.edit(FIX);
      expect(await patch({ resend: request.id })).toMatchObject({
        patched: [{ file: copy.path("pricing.py"), function: "untouched" }],
        resent: { method: "POST", path: "/share", before: 500, after: 200 },
        response: { status: 200 },
      });
    });

    it("has its own lines in tracebacks, and in another podbreak's snapshots and recordings", async () => {
      copy.edit(SHIFT);
      await patch();
      const [added, moved] = [copy.lineOf("pricing.py", "assert people"), copy.lineOf("pricing.py", "10 // people")];
      await share(7);
      expect(await service.logs()).toContain(`pricing.py", line ${added}, in untouched\n    assert people != 7\n`);

      const sending = ["--request", "POST /share", "-H", "Content-Type: application/json", "-d", '{"people": 2}'];
      const ask = (...args: string[]) =>
        podbreakJson([...args, container, ...sending], { cwd: copy.root, env: { XDG_CACHE_HOME: "/dev/null" } });
      const { snapshots, notes } = await ask("snapshot", "--at", `pricing.py:${added}`);
      expect([snapshots[0].line, localsOf(snapshots[0])]).toEqual([added, { people: "2", spare: "3" }]);
      expect(notes.join(" ")).not.toMatch(/differs|tracing/);
      const { recording } = await mcp.call("record", {
        container,
        at: "untouched",
        request: "POST /share",
        headers: ["Content-Type: application/json"],
        body: '{"people": 2}',
      });
      const { lines } = await mcp.call("recording", { recording_id: recording.id, call: 1 });
      expect(lines.slice(1, 3)).toMatchObject([
        { line: added, source: expect.stringContaining("assert people") },
        { line: moved },
      ]);
    });

    it("moves a session's breakpoints as it comes and goes, and ends a snapshot's wait at a line", async () => {
      copy.edit(SHIFT);
      const line = copy.lineOf("pricing.py", "10 // people");
      const namesAtStop = async () => {
        const reply = share(2);
        const stop = await mcp.stop();
        await mcp.call("continue");
        expect([stop.line, (await reply).status]).toEqual([line, 200]);
        return Object.keys(localsOf(stop));
      };
      await mcp.call("attach", { container, breakpoints: [`pricing.py:${line}`] });
      onTestFinished(() => mcp.attempt("session_stop"));
      await patch();
      expect(await namesAtStop()).toEqual(["people", "spare"]);
      const { probe_id } = await mcp.call("snapshot", { container, at: ["passed"], wait: false });
      await patch({ revert: true });
      expect((await mcp.attempt("snapshot", { probe_id })).error.code).toBe("SOURCE_DRIFT");
      expect(await namesAtStop()).toEqual(["people"]);
    });

    it("lets a call that began under it finish with the names that it added", async () => {
      copy.edit(
        ["common.py", "def slowly", "def new_word():\n    return 'late'\n\n\ndef slowly"],
        ["common.py", '{"slept": seconds}', '{"slept": new_word()}'],
      );
      await patch();
      const slow = service.get("/slow?s=3");
      await soon(async () => expect(JSON.stringify(await mcp.call("stacks", { container }))).toContain("slowly"));
      await patch({ revert: true });
      expect(JSON.parse((await slow).body)).toEqual({ slept: "late" });
      const left = async () => (await mcp.call("exec", { container, code: "hasattr(common, 'new_word')" })).results;
      await soon(async () => expect(await left()).toMatchObject([{ result: "False" }, { result: "False" }]));
    });

    it("goes into no worker if one refuses", async () => {
      const [{ pid }] = (await mcp.call("exec", { container, code: "0" })).results;
      copy.edit(PLAIN, ["pricing.py", "RATE = 2\n", `RATE = 2\nNEW = 1 / (os.getpid() - ${pid})\n`]);
      expect((await patch()).refused).toMatchObject([{ reason: expect.stringContaining("ZeroDivisionError") }]);
      await soon(async () => expect(await answersOf(service)).toMatchObject({ plain: "plain", names: [] }));
    });

    it("ends everywhere if a file is refused as it is first imported", async () => {
      copy.edit(PLAIN, ["lazy.py", '["lazy"]', '["eager"]']);
      expect((await patch()).notes).toContainEqual(expect.stringMatching(/Loaded in no worker yet.*lazy.py/));
      expect((await service.get("/lazy")).body).toContain('"lazy"');
      await soon(async () => expect(await plain()).toBe("plain"));
      expect((await patch({ revert: true })).notes.join(" ")).toMatch(/ended in every worker.*lazy.py.*module state/);
    });

    it("reaches a worker that appears later, and a file at its first import", async () => {
      copy.edit(PLAIN, ["lazy.py", "WORDS[0]", "WORDS[0] * 2"]);
      const { workers } = await patch();
      for (const { pid } of workers) process.kill(pid, "SIGKILL");
      await soon(async () => expect(await plain()).toBe("patched"));
      for (let count = 0; count < 6; count++) expect((await service.get("/lazy")).body).toContain('"lazylazy"');
      await patch({ revert: true });
      for (let count = 0; count < 6; count++) expect((await service.get("/lazy")).body).toContain('"lazy"');
    });

    it("takes only the files that are named, and says when nothing differs", async () => {
      expect(await patch()).toMatchObject({ patched: [], notes: [expect.stringContaining("Nothing in the checkout")] });
      copy.edit(PLAIN, ["registry.py", '"other"', '"another"']);
      await patch({ files: ["registry.py"] });
      expect(await answersOf(service)).toMatchObject({ plain: "plain", other: "another" });
      await patch({ files: ["pricing.py"] });
      expect(await answersOf(service)).toMatchObject({ plain: "patched", other: "another" });
    });

    it("exits with the line and the reason of a refusal", async () => {
      copy.edit(["pricing.py", "size = 1", "size = 2"]);
      const { status, stdout } = await podbreak(["patch", container], { cwd: copy.root });
      expect([status, stdout]).toEqual([
        1,
        expect.stringContaining(`Refused pricing.py:${copy.lineOf("pricing.py", "size = 2")}: The fields`),
      ]);
    });

    it.each([
      { files: ["missing.py"] },
      { files: ["/etc/passwd"] },
      { revert: true, resend: true },
      { resend: "unknown" },
      { only: ["/a"] },
    ])("refuses %j", async (input) =>
      expect((await mcp.attempt("patch", { container, ...input })).error.code).toBe("INVALID_ARGUMENT"),
    );
  });
}

const { path, lack } = python("3.12", WEB_MODULES);

describeUnless(lack, "a patch", () => {
  it("of a mounted checkout finds the loaded text in git, or in what it read before the save", async () => {
    using copy = new Copy();
    await using service = await startLocal({ app: { ...gunicorn("on_flask"), folder: copy.root }, python: path });
    const args = ["patch", service.target, "--source", copy.root];
    {
      await using watching = await start([...args, "--watch"]);
      await watching.until(/Armed/, "stderr");
      copy.edit(PLAIN);
      await watching.until(/Live in 2/);
      expect((await answersOf(service)).plain).toBe("patched");
    }
    expect((await podbreak(args)).stdout).toContain("has not loaded this file's text");

    copy.edit([PLAIN[0], PLAIN[2], PLAIN[1]]);
    await run(["git", "-C", copy.root, "init", "--quiet"]);
    await run(["git", "-C", copy.root, "add", "pricing.py"]);
    copy.edit(["pricing.py", "RATE = 2", "RATE = 3"]);
    await using running = await start(args);
    await running.until(/Armed/, "stderr");
    expect(await answersOf(service)).toMatchObject({ plain: "plain", rated: 3 });
  });

  it("after gc.freeze() refuses a function that may be hidden, and takes the others", async () => {
    using copy = new Copy();
    await using service = await startLocal({ app: gunicorn("frozen", "--preload"), python: path });
    await using mcp = await Mcp.start(["--source", copy.root]);
    const container = service.target;
    copy.edit(["frozen.py", '"shown"', '"new"'], ["on_flask.py", '"handler": "handler"', '"handler": "new"']);
    await mcp.call("patch", { container });
    expect((await answersOf(service)).handler).toBe("new");
    copy.edit(["frozen.py", '"hidden"', '"new"']);
    expect((await mcp.call("patch", { container })).refused).toMatchObject([
      { reason: expect.stringContaining("gc.freeze()") },
    ]);
  });

  it("refuses a change to a factory that the server called", async () => {
    using copy = new Copy();
    copy.edit(["on_flask.py", "\n\napp = create_app()\n", ""]);
    const { command, workers } = gunicorn("on_flask");
    const app = { folder: copy.root, workers, command: command.map((word) => word.replace(":app", ":create_app()")) };
    await using service = await startLocal({ app, python: path });
    using other = new Copy();
    other.edit(["on_flask.py", "\n\napp = create_app()\n", ""], ["on_flask.py", "Flask(__name__)", 'Flask("other")']);
    expect((await podbreak(["patch", service.target, "--source", other.root])).stdout).toContain("only at import");
  });

  it("needs the effect execute, as exec does, and both refusals are audited", async () => {
    const folder = testFolder();
    await using mcp = await Mcp.start(["--allow", "debug", "--audit-log", join(folder, "audit")]);
    for (const [tool, input] of [
      ["patch", {}],
      ["exec", { code: "1" }],
    ] as const)
      expect((await mcp.attempt(tool, { container: "nowhere", ...input })).error.code).toBe("POLICY_DENIED");
    const lines: Answer[] = readFileSync(join(folder, "audit"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines).toMatchObject(
      ["patch", "exec"].map((name) => ({ tool: `debugpy_${name}`, outcome: "POLICY_DENIED" })),
    );
  });
});
