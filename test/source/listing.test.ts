import { expect, it } from "vitest";
import { listPythonFiles } from "../../src/inspect/source/listing.js";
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
