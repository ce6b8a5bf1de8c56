/** Each kind of edit, and what must come of it. */
import { expect, vi } from "vitest";
import type { Answer, Mcp } from "../support/mcp.js";
import type { Copy, Replacement } from "./checkout.js";

export interface Applied {
  edits: Replacement[];
  /** The answers that change. */
  answers: object;
  note?: RegExp;
}

export interface Refused {
  edits: Replacement[];
  /** Text of the line that is named, in the first file. */
  at: string;
  reason: RegExp;
}

/** The texts come in pairs: an old one, and what replaces it. */
const inPricing = (...texts: string[]): Replacement[] =>
  texts.flatMap((old, index): Replacement[] => (index % 2 ? [] : [["pricing.py", old, texts[index + 1] ?? ""]]));
/** A function that returns its own name, and then `new NAME`. `key` is the answer that shows it. */
const word = (name: string, key = name): Applied => ({
  edits: inPricing(` "${name}"\n`, ` "new ${name}"\n`),
  answers: { [key]: `new ${name}` },
});
const PLAIN = 'def plain():\n    return "plain"';
/** Adds code above `plain`, and has that return `result`. */
const before = (added: string, result: string) => inPricing(PLAIN, `${added}\n\n\ndef plain():\n    return ${result}`);

export const APPLIED: Record<string, Applied> = {
  "a function": word("plain"),
  "a generator": word("yielded", "letters"),
  "a coroutine": word("awaited", "later"),
  "a method": word("total"),
  "a property": word("owner"),
  "a static method": word("static"),
  "a class method": { edits: inPricing("cls.__name__", "cls.__name__ * 2"), answers: { named: "CartCart" } },
  "a function that only a registry holds": word("registered"),
  "a decorated function": { ...word("decorated"), answers: { decorated: "NEW DECORATED" } },
  "a decorator's wrapper": { edits: inPricing(".upper()", ".title()"), answers: { decorated: "Decorated" } },
  "a closure that was made at import": {
    edits: inPricing("        return cents * factor", "        return cents * factor + 1"),
    answers: { double: 11 },
  },
  "a default": { edits: inPricing("factor=2", "factor=3"), answers: { scaled: 15 } },
  "a new parameter": {
    edits: inPricing("def rated():\n    return RATE", "def rated(*, more=5):\n    return RATE + more"),
    answers: { rated: 7 },
  },
  "a constant": { edits: inPricing("RATE = 2", "RATE = 3"), answers: { rated: 3 } },
  "a new helper, import and constant": {
    edits: before(
      "import math\n\nNEW = [math.floor(x) for x in (2.5,)]\n\n\ndef new_helper(by=NEW[0]):\n    return by",
      "new_helper()",
    ),
    answers: { plain: 2, names: ["math", "NEW", "new_helper"] },
  },
  "a new class": {
    edits: before("class NewError(ValueError):\n    def text(self):\n        return RATE", "NewError().text()"),
    answers: { plain: 2, names: ["NewError"] },
  },
  "a new method that calls super()": {
    edits: inPricing("    size = 1\n", '    size = 1\n\n    def label(self):\n        return super().label() + "!"\n'),
    answers: { label: "shelf!" },
  },
  "a helper that one file adds and another imports": {
    edits: [
      ...before("from registry import new_word", "new_word()"),
      ["registry.py", "def other():", 'def new_word():\n    return "shared"\n\n\ndef other():'],
    ],
    answers: { plain: "shared", names: ["new_word"] },
  },
  "a new module": {
    edits: [...before("import new_module", "new_module.WORD"), ["new_module.py", "", 'WORD = "born"\n']],
    answers: { plain: "born", names: ["new_module"] },
  },
  "a removed function and import": {
    edits: inPricing("def unused():\n    return os.sep\n", "", "import os\n", "", '"plain"\n', '"lean"\n'),
    answers: { plain: "lean" },
  },
  "a function behind lru_cache": { ...word("source", "cached"), note: /Cleared the cache of pricing.cached/ },
  "a function behind another cache": {
    ...word("weight"),
    answers: {},
    note: /still be in the cache of pricing.Cart.weight/,
  },
};

const refused = (at: string, reason: RegExp, ...texts: string[]): Refused => ({
  edits: inPricing(...texts),
  at,
  reason,
});

export const REFUSED: Record<string, Refused> = {
  "a syntax error": refused("1 +", /SyntaxError/, 'return "plain"', "return 1 +"),
  "a syntax error in a file that is not loaded": {
    edits: [["lazy.py", "WORDS[0]", "WORDS[0"]],
    at: "WORDS[0",
    reason: /SyntaxError/,
  },
  "a changed decorator": refused("maxsize", /decorators of cached/, "lru_cache\n", "lru_cache(maxsize=2)\n"),
  "changed bases": refused("class Cart", /bases of Cart/, "Cart(Shelf)", "Cart(Shelf, dict)"),
  "a changed class attribute": refused("size = 2", /fields of Cart/, "size = 1", "size = 2"),
  "a new field": refused("grams", /fields of Line/, "    cents: int = 0\n", "    cents: int = 0\n    grams: int = 0\n"),
  "a removed method": refused(
    "@classmethod",
    /Cart.static was removed/,
    '    @staticmethod\n    def static():\n        return "static"\n',
    "",
  ),
  "a function that becomes async": refused(
    "def plain",
    /plain function to a coroutine/,
    "def plain",
    "async def plain",
  ),
  "a function that becomes a generator": refused("def plain", /to a generator/, 'return "plain"', 'yield "plain"'),
  "changed closure variables": refused(
    "def multiply",
    /closure variables of multiplier.multiply changed \(spare\)/,
    "        return cents * factor",
    "        return cents * factor + spare",
  ),
  "a first call of super()": refused("def total", /super\(\)/, 'return "total"', "return super().label()"),
  "a decorated function's signature": refused(
    "def registered",
    /signature of registered/,
    "def registered()",
    "def registered(by=1)",
  ),
  "a passed function's signature": refused(
    "def passed",
    /signature of passed/,
    "def passed(cents)",
    "def passed(cents, by=1)",
  ),
  "a constant that was used at import": refused("BASE = 11", /BASE was used at import/, "BASE = 10", "BASE = 11"),
  "a constant that another module copied": refused("SHARED = 4", /copied SHARED/, "SHARED = 3", "SHARED = 4"),
  "a constant that no function reads": refused("UNREAD", /No function reads UNREAD/, "UNREAD = 1", "UNREAD = 2"),
  "a mutable global": refused("LIMITS =", /module state/, '{"DE": 5}', '{"DE": 6}'),
  "a counter": refused("calls = 5", /module state/, "calls = 0", "calls = 5"),
  "a function that only ran at import": refused("def table", /only at import/, 'return "table"', 'return "new"'),
  "a new statement": refused("print", /only at import/, "cart = Cart()\n", 'cart = Cart()\nprint("hello")\n'),
  "a removed statement": refused("def table", /was removed/, "registry.keep(passed)\n", ""),
  "a removed import that is still used": refused("os.sep", /os was removed/, "import os\n", ""),
  "an import that fails": refused(
    "import missing",
    /ModuleNotFoundError/,
    "import os\n",
    "import os\nimport missing\n",
  ),
  "a constant that raises": refused("NEW2", /ZeroDivisionError/, "RATE = 2\n", "RATE = 2\nNEW = 1\nNEW2 = 1 / 0\n"),
  "a new registered function": refused(
    "@registry.keep",
    /may register/,
    PLAIN,
    `@registry.keep\ndef new():\n    pass\n\n\n${PLAIN}`,
  ),
};

export const handlerIn = (file: string): Applied => ({
  edits: [[file, '"handler": "handler"', '"handler": "new handler"']],
  answers: { handler: "new handler" },
});

const inFile = (file: string, at: string, reason: RegExp, old: string, fresh: string): Refused => ({
  edits: [[file, old, fresh]],
  at,
  reason,
});

/** By the file that has the handler. */
export const REFUSED_IN: Record<string, Record<string, Refused>> = {
  "on_flask.py": {
    "an added route": inFile(
      "on_flask.py",
      "/new",
      /registers new/,
      "    return app\n",
      '    @app.get("/new")\n    def new():\n        pass\n\n    return app\n',
    ),
    "a removed route": inFile(
      "on_flask.py",
      "def create_app",
      /registers lazy/,
      '    @app.get("/lazy")\n    def lazy():\n        return common.lazily()\n',
      "",
    ),
    "a factory's own statement": inFile(
      "on_flask.py",
      "def create_app",
      /only at import/,
      "Flask(__name__)",
      'Flask("other")',
    ),
  },
  "on_fastapi.py": {
    "an added route": inFile(
      "on_fastapi.py",
      "/new",
      /may register/,
      "FastAPI()\n",
      'FastAPI()\n\n\n@app.get("/new")\ndef new():\n    pass\n',
    ),
    "a removed route": inFile(
      "on_fastapi.py",
      "pricing.answers",
      /lazy was removed/,
      '\n\n@app.get("/lazy")\ndef lazy():\n    return common.lazily()\n',
      "",
    ),
    "a handler's parameter": inFile(
      "on_fastapi.py",
      "def lazy",
      /signature of lazy/,
      "def lazy()",
      "def lazy(q: int = 0)",
    ),
  },
  "views.py": {
    "an added route": inFile(
      "views.py",
      "urlpatterns",
      /module state/,
      "urlpatterns = [",
      'urlpatterns = [path("new", health), ',
    ),
    "a view's new method": inFile(
      "views.py",
      "def post",
      /add a route/,
      "    def get(",
      "    def post(self, request):\n        pass\n\n    def get(",
    ),
    "a view's parameter": inFile(
      "views.py",
      "def health",
      /signature of health/,
      "def health(request)",
      "def health(request, q=0)",
    ),
    "a setting": inFile("settings.py", "APPEND_SLASH", /Django copied its settings/, "= False", "= True"),
  },
  "tasks.py": {
    "an added task": inFile(
      "tasks.py",
      '"new"',
      /may register/,
      "\nif __name__",
      '\n@app.task(name="new")\ndef new():\n    pass\n\n\nif __name__',
    ),
    "a task's parameter": inFile(
      "tasks.py",
      "def answers",
      /signature of answers/,
      "def answers()",
      "def answers(q=0)",
    ),
  },
};

/** A running service, and the checkout whose edits are tried on it. */
export interface Subject {
  mcp: Mcp;
  container: string;
  copy: Copy;
  /** What every worker answers now, and what it did before any patch. */
  answers(): Promise<Answer>;
  original: Answer;
}

/** Leaves the patch live, so that the next one replaces it, as a save does. */
export async function expectApplied(
  { mcp, container, copy, answers, original }: Subject,
  kind: Applied,
): Promise<void> {
  copy.reset();
  copy.edit(...kind.edits);
  const { refused, patched, names, notes } = await mcp.call("patch", { container });
  expect([refused, patched.length + names.length > 0]).toEqual([[], true]);
  if (kind.note) expect(notes.join(" ")).toMatch(kind.note);
  // The names that the patch before it added go a moment later.
  await vi.waitFor(async () => expect(await answers()).toEqual({ ...original, ...kind.answers }), { timeout: 20_000 });
}

/** The edit comes with a good one, in another file, which must not go in either. */
export async function expectRefused({ mcp, container, copy }: Subject, { edits, at, reason }: Refused): Promise<void> {
  copy.reset();
  copy.edit(...edits, ["registry.py", '"other"', '"leaked"']);
  const [[file = ""] = []] = edits;
  expect(await mcp.call("patch", { container })).toMatchObject({
    patched: [],
    refused: [{ file: copy.path(file), line: copy.lineOf(file, at), reason: expect.stringMatching(reason) }],
  });
}

export async function expectReverted({ mcp, container, answers, original }: Subject): Promise<void> {
  await mcp.call("patch", { container, revert: true });
  expect({ ...(await answers()), names: [] }).toEqual(original);
  await vi.waitFor(async () => expect(await answers()).toEqual(original), { timeout: 20_000 });
}
