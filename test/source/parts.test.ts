import { win32 } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeSource } from "../../src/inspect/source/content.js";
import { LineTranslation } from "../../src/inspect/source/line-translation.js";
import { listPythonFiles } from "../../src/inspect/source/listing.js";
import { localPathsOf, remotePathsOf } from "../../src/inspect/source/paths.js";
import { folderWith } from "../support/folders.js";

it("lists no virtual environment, hidden folder or ignored file", () => {
  const skipped = [
    "env/x.py",
    "node_modules/x.py",
    ".tox/x.py",
    "build/x.py",
    "pkg/a_pb2.py",
    "lib/site-packages/x.py",
  ];
  const root = folderWith({
    ...Object.fromEntries([...skipped, "main.py", "pkg/kept_pb2.py"].map((name) => [name, ""])),
    "env/pyvenv.cfg": "",
    ".gitignore": "/build/\r\n*_pb2.py\r\n",
    "pkg/.gitignore": "!kept_pb2.py",
  });
  expect(listPythonFiles(root)).toEqual({ files: ["main.py", "pkg/kept_pb2.py"], truncated: false });
});

it("stops at its limit in a huge folder, having seen the shallow files", () => {
  const root = folderWith({ "a/b/c/deep.py": "", "z/shallow.py": "" });
  expect(listPythonFiles(root, { folders: 3, entries: 100 })).toEqual({ files: ["z/shallow.py"], truncated: true });
});

it("maps Windows paths whatever their case and slashes, and lets no backslash escape", () => {
  const mappings = [{ local_root: "C:\\Work\\shop", remote_root: "/app" }];
  expect(remotePathsOf(mappings, "c:/work/shop\\api/orders.py", win32)).toEqual(["/app/api/orders.py"]);
  expect(remotePathsOf(mappings, "D:\\Work\\shop\\orders.py", win32)).toEqual([]);
  expect(localPathsOf(mappings, "/app/api/orders.py", win32)).toEqual(["C:\\Work\\shop\\api\\orders.py"]);
  expect(localPathsOf(mappings, "/app/..\\..\\secret.py", win32)).toEqual([]);
});

it("decodes source by its declared encoding", () => {
  expect(decodeSource(Buffer.from("# -*- coding: latin-1 -*-\nx = 'é'", "latin1"))).toContain("é");
});

it("follows a function that was moved, and a statement that was indented", () => {
  const [a, b] = [
    ["def a():", "  x = 1", "  return"],
    ["def b():", "  y = 2", "  z = 3", "  return"],
  ];
  const moved = new LineTranslation([...b, ...a], [...a, ...b]);
  expect([1, 2, 3, 4, 5, 6, 7].map((line) => moved.toRemote(line))).toEqual([4, 5, 6, 7, 1, 2, 3]);
  expect(new LineTranslation(["try:", "  go()"], ["go()"]).toRemote(2)).toBe(1);
});

it("only ever pairs equal lines, the same way in both directions", () => {
  const lines = fc.array(fc.constantFrom(..."abcdefgh ".split("")), { minLength: 1, maxLength: 30 });
  const property = fc.property(lines, lines, (local, remote) => {
    const translation = new LineTranslation(local, remote);
    for (const [index, text] of remote.entries()) {
      const { line, exact } = translation.toLocal(index + 1);
      expect(local[line - 1]).toBeDefined();
      if (exact) expect([local[line - 1], translation.toRemote(line)]).toEqual([text, index + 1]);
    }
  });
  fc.assert(property, { seed: 3 });
});
