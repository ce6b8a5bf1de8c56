import { expect, it } from "vitest";
import { declarationsOf } from "../../src/syntax/declarations.js";
import { functionAt, functionsOf } from "../../src/syntax/functions.js";
import { linesOfStatement } from "../../src/syntax/lines.js";
import { PythonFile } from "../../src/syntax/python-file.js";

const functions = (text: string) => functionsOf(new PythonFile(text));

it.each([
  ["a docstring and a comment", 'def f():\n    """Doc."""\n    # why\n    go()\n', 4],
  ["declarations that compile to nothing", "def f():\n    global a\n    b: int\n    b = 1\n", 4],
  ["a long signature and CRLF", "@d\r\nasync def f(\r\n    a,\r\n):\r\n    go()\r\n", 5],
  ["try", "def f():\n    try:\n        go()\n    finally:\n        pass\n", 3],
])("finds a function's first executable line past %s", (_, text, line) => {
  expect(functions(text)[0].bodyLine).toBe(line);
});

it("names nested functions by their scope, and leaves out overloads", () => {
  const found = functions(
    "class A:\n    @overload\n    def f(): ...\n    def f():\n        def g():\n            pass\n        return g\n",
  );
  expect(found.map(({ name }) => name)).toEqual(["A.f", "A.f.g"]);
  expect([6, 7].map((line) => functionAt(found, line).name)).toEqual(["A.f.g", "A.f"]);
});

it("still finds what follows a syntax error", () => {
  expect(functions("def f():\n    if x\n        pass\n\ndef g():\n    pass\n").map(({ name }) => name)).toContain("g");
});

it("reads every form of import", () => {
  const { bindings, starImports } = declarationsOf(
    new PythonFile("import a.b, c.d as e\nfrom ..f import (g as h,\n i)\nfrom . import *\n"),
  );
  expect(Object.fromEntries(bindings)).toMatchObject({
    a: { module: "a" },
    e: { module: "c.d" },
    h: { module: "..f", member: "g" },
    i: { module: "..f", member: "i" },
  });
  expect(starImports).toEqual(["."]);
});

it("finds a statement that spans lines", () => {
  expect(linesOfStatement(["x = f(", "    1)", "x = f(", "    2)"], "x = f(2)")).toEqual([3]);
});
