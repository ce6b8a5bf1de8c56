import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";
import { inLab, LAB } from "../support/lab.js";
import { podbreak } from "../support/podbreak.js";
import { describeUnless } from "../support/requirements.js";

const SAMPLE = readFileSync(join(import.meta.dirname, "samples/format-1.json"), "utf8");
const MARKUP = "</script><img src=x onerror=alert(1)><!--<script>";

describeUnless(inLab ? undefined : "only the lab installs Chromium", "a recording's page in Chromium", () => {
  const folder = suiteFolder();
  let browser: Browser;
  beforeAll(async () => {
    await run([LAB, "browser"]);
    // No name resolves, so that the browser's own background traffic goes nowhere either.
    browser = await chromium.launch({
      executablePath: "/usr/bin/chromium",
      args: ["--host-resolver-rules=MAP * ~NOTFOUND"],
    });
  });
  afterAll(() => browser?.close());

  /** `troubles` gets each error, dialog and request but that for the page. */
  async function open(recording: string) {
    const [file, html] = [join(folder, "recording.json"), join(folder, "page.html")];
    writeFileSync(file, recording);
    expect((await podbreak(["view", file, "--html", html])).status).toBe(0);
    const [page, troubles] = [await browser.newPage(), [] as string[]];
    page
      .on("pageerror", (error) => troubles.push(error.message))
      .on("console", (message) => troubles.push(message.text()));
    page.on("dialog", (dialog) => troubles.push(dialog.message()));
    page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
    await page.goto(pathToFileURL(html).href);
    return { page, troubles, textOf: (selector: string) => page.locator(selector).innerText() };
  }

  it("shows the calls, the queries and the values beside their lines, and steps by keyboard both ways", async () => {
    const { page, troubles, textOf } = await open(SAMPLE);
    expect(await textOf("#calls")).toMatch(/quote.*→ 200.*rate_for.*→ 0/s);
    expect(await textOf("#effects")).toContain('FROM "auth_user"');

    await page.keyboard.press("e");
    expect(await textOf("#source .current")).toMatch(/RATES\[country\].*KeyError: 'CH'/s);
    const position = await textOf("#position");
    for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
    expect(await textOf("#position")).toBe(position);

    for (const key of ["o", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
    expect(await textOf("#source")).toMatch(/cents \+= 100\s+cents = 100/);
    await page.keyboard.press("ArrowUp");
    expect(await textOf("#variables")).toContain("cents = 0");

    await page.locator("#calls button", { hasText: "share_of" }).click();
    expect(await textOf("#stack")).toMatch(/share_of.*split.*orders/s);
    expect(troubles).toEqual([]);
  });

  it("goes to the next exception past one that only answered a lookup", async () => {
    const file = JSON.parse(SAMPLE);
    const [lookup] = file.exceptions;
    const next = { ...lookup, step: 20 };
    file.exceptions = [{ ...lookup, handled: false }, next];
    Object.assign(file.steps[next.step - 1], { kind: "raise", exception: 1 });
    file.functions[file.calls[file.steps[lookup.step - 1].call].function].name = "Rates.__getitem__";
    const { page, textOf } = await open(JSON.stringify(file));
    await page.keyboard.press("e");
    expect(await textOf("#position")).toMatch(new RegExp(`^Step ${next.step} of`));
  });

  it("does not print a long name in the stack over its place", async () => {
    const file = JSON.parse(SAMPLE);
    for (const each of file.functions) each.name = `${"Registry".repeat(8)}.${each.name}`;
    const { page } = await open(JSON.stringify(file));
    const spilled = await page.locator("#stack b").evaluateAll((all) => all.map((b) => b.scrollWidth - b.clientWidth));
    expect(spilled).toEqual([0]);
  });

  it("keeps recorded text as text, wherever it is", async () => {
    const keys = [
      "value",
      "message",
      "source",
      "statement",
      "path",
      "body",
      "returned",
      "name",
      "instance",
      "host",
      "file",
    ];
    const hostile = JSON.stringify(JSON.parse(SAMPLE), (key, each) =>
      typeof each === "string" && keys.includes(key) ? MARKUP + each : each,
    );
    const { page, troubles, textOf } = await open(hostile);
    await page.keyboard.press("e");
    for (const part of ["h1", ".findings", "#calls", "#source", "#variables", "#effects"])
      expect(await textOf(part)).toContain(MARKUP);
    expect([await page.locator("img").count(), await page.locator("script").count(), troubles]).toEqual([0, 2, []]);
  });
});
