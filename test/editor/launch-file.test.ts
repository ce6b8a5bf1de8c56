import { lstatSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import { describe, expect, it } from "vitest";
import { launchConfiguration } from "../../src/editor/launch-configuration.js";
import { mergeLaunch, writeLaunchFile } from "../../src/editor/launch-file.js";
import { testFolder } from "../support/folders.js";

const ours = launchConfiguration("compose/api", "127.0.0.1", 5678);
const merge = (text: string, configuration = ours) => mergeLaunch(text, configuration, "launch.json");

function parsed(text: string) {
  const errors: ParseError[] = [];
  const value = parse(text.replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

function workspace() {
  const folder = testFolder();
  return { folder, file: join(folder, ".vscode", "launch.json") };
}

describe("merging into launch.json", () => {
  it("adds an entry and changes no other character but a comma", () => {
    const before = '{\n  // mine\n  "configurations": [\n    { "name": "a", "args": [1,2] } // why, and how\n  ]\n}\n';
    const entry = JSON.stringify(ours, null, 2).replace(/^/gm, "    ");
    expect(merge(before)).toBe(before.replace("] } // why, and how\n", `] }, // why, and how\n${entry}\n`));
  });

  it.each([
    ["an empty file", "", 0],
    ["only a comment", "// later", 0],
    ["no list", '{ "version": "0.2.0" /* , */ }', 0],
    ["an empty list with a comment", '{ "configurations": [ // none\n] }', 0],
    ["trailing commas", '{ "configurations": [{ "name": "a", },], }', 1],
    ["a byte order mark, tabs and CRLF", '\ufeff{\r\n\t"configurations": [\r\n\t\t{}\r\n\t]\r\n}', 1],
    ["entries that are no objects", '{ "configurations": [null, "x"] }', 2],
  ])("takes %s, and does so only once", (_, before, others) => {
    const after = merge(before);
    expect(parsed(after).configurations.slice(others)).toEqual([ours]);
    for (const comment of before.match(/\/[/*].*/g) ?? []) expect(after).toContain(comment.replace(/ }$/, ""));
    expect(merge(after)).toBe(after);
  });

  it("keeps a file's own line ends, tabs and byte order mark", () => {
    const after = merge('\ufeff{\r\n\t"configurations": []\r\n}');
    expect(after).toMatch(/^\ufeff[^\n]*\r\n\t"configurations": \[\r\n\t\t\{\r\n\t\t\t"name"/);
    expect(after).not.toMatch(/[^\r]\n/);
  });

  it("changes only the port of its own entry, which the user has added to", () => {
    const before = merge("").replace('"request"', '// see libraries\n"justMyCode": false, "request"');
    expect(merge(before, launchConfiguration("compose/api", "127.0.0.1", 6000))).toBe(before.replace("5678", "6000"));
  });

  it.each([
    ["broken JSON", '{\n"configurations": [\n{ "name": }]}', "Line 3"],
    ["a list at the top", "[]", "one list"],
    ["a list that is none", '{ "configurations": {} }', "one list"],
    ["two lists", '{ "configurations": [], "configurations": [] }', "one list"],
    ["UTF-16", Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
    ["Latin-1", Buffer.from("{} // café", "latin1"), "UTF-8"],
  ])("refuses %s, and leaves the file as it is", async (_, content, words) => {
    const { folder, file } = workspace();
    mkdirSync(join(folder, ".vscode"));
    writeFileSync(file, content);
    await expect(writeLaunchFile(folder, ours)).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringContaining(words),
    });
    expect(readFileSync(file)).toEqual(Buffer.from(content));
  });

  it("writes through a symlink", async () => {
    const { folder, file } = workspace();
    mkdirSync(join(folder, ".vscode"));
    writeFileSync(join(folder, "shared.json"), "{}");
    symlinkSync("../shared.json", file);
    await writeLaunchFile(folder, ours);
    expect(lstatSync(file).isSymbolicLink()).toBe(true);
    expect(parsed(readFileSync(file, "utf8")).configurations).toEqual([ours]);
  });
});
