import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { Entries } from "../../src/cli/prompt/entries.js";
import { about, podbreak, start } from "../support/podbreak.js";
import { python, WEB_MODULES } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { type Service, startLocal } from "../support/service.js";
import { at, QUOTES } from "../support/situations.js";

const { path, lack } = python("3.12", WEB_MODULES);
describeUnless(lack, "the prompt", () => {
  let service: Service;
  beforeAll(async () => {
    service = await startLocal({ app: QUOTES, python: path });
  });
  afterAll(() => service?.stop());

  /** Pipes the lines in, and requests the cart once the last breakpoint among them is set. */
  async function script(lines: string[], armed = /Waiting for a request/, flags = ["-b", at("total", QUOTES)]) {
    await using prompt = await start(["attach", ...about(service), ...flags], { cwd: QUOTES.folder });
    prompt.child.stdin.end(lines.join("\n"));
    await prompt.until(armed);
    await service.get("/cart");
    return { status: await prompt.exited, stdout: prompt.stdout, stderr: prompt.stderr };
  }

  it("has pdb's commands, blocks and printing", async () => {
    const { status, stdout } = await script([
      ...["ll", "for item in items:", "    print('qty', item.qty)", "", "print('alone')"],
      ...["alias twice p 2 * %1", "twice 21", "n", "display result", "n", "until", "r", "retval", "source total"],
    ]);
    expect(stdout).toMatch(
      /\n +\d+ \| def total\(items\):\n> .*\n.*\n.*\n.*return result.*\nqty 2\nqty 3\nalone\n42\n/,
    );
    expect(stdout).toMatch(
      /display result: 0\n.*> +\d+ \| +return result.*display result: 5 {2}\[old: 0\]\nReturned 5\n/s,
    );
    expect(stdout).toMatch(/\n5\ndef total\(items\):\n/);
    expect(status).toBe(0);
  });

  it("shows and enters libraries on request", async () => {
    const { stdout } = await script(["where", "libraries on", "up", "libraries off", "step", "where all"], undefined, [
      "-b",
      at("dump", QUOTES),
    ]);
    expect(stdout).toMatch(/\n> cart .*library frames\nLibraries are included.\n\S+_asyncio.py:\d+ in run\n/);
    expect(stdout).not.toContain("in dumps");
    const inside = await script(["step", "where"], undefined, ["-b", at("dump", QUOTES), "--no-just-my-code"]);
    expect(inside.stdout).toMatch(/in dumps\n(.*\n)*> dumps .*\n {2}cart .*\n {2}run /);
  });

  it("logs, disables, ignores and runs a breakpoint's commands", async () => {
    const [add, total] = [at("add", QUOTES), at("total", QUOTES)];
    const lines = [
      `logpoint ${at("cart", QUOTES)}, {len(items)} items`,
      `b ${total}`,
      "disable 2",
      `b ${add}`,
      "commands 3",
      "p f'at {item.qty}'",
      "end",
      "ignore 3 1",
      "p 'last'",
    ];
    const { stdout } = await script(lines, /stops at hit >1/, []);
    expect(stdout).toMatch(/pid \d+\] 2 items\n/);
    expect(stdout.match(/Stopped at \S+/g)).toEqual([`Stopped at ${add}`]);
    expect(stdout).toMatch(/'at 3'\n'last'\n$/);
  });

  it("removes a `tbreak` at its first hit, also once it has been given a condition", async () => {
    const lines = [`tbreak ${at("add", QUOTES)}`, "condition 1 item.qty > 0", "p item.qty", "break"];
    const { stdout } = await script(lines, /if item.qty > 0/, []);
    expect(stdout).toMatch(/\n2\nNo breakpoint is set.\n$/);
  });

  it("leaves a disabled breakpoint disabled when its condition or its count changes", async () => {
    const lines = ["disable 1", "condition 1 items", "ignore 2 0", `b ${at("add", QUOTES)}`, "p item.qty"];
    const { stdout } = await script(lines, /Breakpoint 4/);
    expect(stdout).toContain(`Breakpoint 3 at ${at("total", QUOTES)} if items (disabled)`);
    expect(stdout.match(/Stopped at \S+/g)).toEqual([`Stopped at ${at("add", QUOTES)}`]);
  });

  it("refuses an await in a condition or a log message, and says where one works", async () => {
    const lines = ["condition 1 await ready()", `logpoint ${at("add", QUOTES)}, {await ready()}`, "p 1"];
    const { stderr } = await script(lines);
    expect(stderr.match(/cannot await\.\s+.*await it at the stop/g)).toHaveLength(2);
  });

  it("refuses jump by name, goes on, and ends with status 1 after an error", async () => {
    const { status, stdout, stderr } = await script(["jump 3", "log = 2", "log + 1"]);
    expect(stderr).toContain("`jump` is refused");
    expect(stdout).toMatch(/\n3\n$/);
    expect(status).toBe(1);
  });

  it("pauses a thread by its number without listing the threads first", async () => {
    const { status, stderr } = await podbreak(["attach", ...about(service)], { input: "pause 1\n" });
    expect({ status, stderr }).toMatchObject({ status: 0, stderr: expect.not.stringContaining("no thread") });
  });
});

describe("the lines of a script", () => {
  it.each([
    [
      ["p (", "n"],
      ["p (", "n"],
    ],
    [
      ["f(1,", "  2)", "n"],
      ["f(1,\n  2)", "n"],
    ],
    [
      ["if a:  # why", "  b", "else:", "  c", "n"],
      ["if a:  # why\n  b\nelse:\n  c", "n"],
    ],
    [
      ["for a in b: c", "n"],
      ["for a in b: c", "n"],
    ],
    [
      ["@cache", "def f():", "  pass", "", ""],
      ["@cache\ndef f():\n  pass", ""],
    ],
    [
      ['s = """a', "", 'b"""', "t = ':('"],
      ['s = """a\n\nb"""', "t = ':('"],
    ],
    [["while a:", "  b"], ["while a:\n  b"]],
  ])("joins %j", (lines, joined) => {
    const entries = new Entries();
    for (const line of lines) entries.push(line);
    entries.end();
    expect(entries.ready).toEqual(joined);
  });
});
