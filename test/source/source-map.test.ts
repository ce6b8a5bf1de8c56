import { symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, it } from "vitest";
import { SourceMap } from "../../src/inspect/source/source-map.js";
import { folderWith } from "../support/folders.js";
import { containerWith, under } from "./container-files.js";

const SITE = "/usr/local/lib/python3.12/site-packages";
const PRICING = `RATE = 2


def total(lines):
    """The sum."""
    # before tax
    net = sum(lines)
    return net * RATE


class Cart:
    def total(self):
        return 0
`;
const SHOP = { "shop/__init__.py": "", "shop/pricing.py": PRICING, "shop/main.py": "app = make()\n" };

async function derive(local, files, hints = {}, { links = {}, explicit = [] } = {}) {
  const root = folderWith(local);
  const remote = files && containerWith(files, links);
  const all = { importPath: ["/app", SITE], workingDirs: ["/app"], runningFiles: [], mounts: [], ...hints };
  const map = await SourceMap.derive({ root, remote, hints: all, explicit });
  return {
    map,
    root,
    remote,
    shown: map.mappings.map((each) => `${relative(root, each.local_root)}=${each.remote_root}`),
  };
}

describe("deriving mappings", () => {
  it("maps a plain copy in two round trips", async () => {
    const { shown, remote, map } = await derive(SHOP, under("/app", SHOP));
    expect(shown).toEqual(["=/app"]);
    expect(remote.trips).toBeLessThanOrEqual(2);
    expect(map.notes).toEqual([]);
  });

  it("maps a src layout by its package, never all of site-packages", async () => {
    expect((await derive(under("src", SHOP), under(SITE, SHOP))).shown).toEqual([`src/shop=${SITE}/shop`]);
  });

  it("maps a package whose contents were copied into the working directory", async () => {
    const { shown } = await derive(SHOP, { "/app/pricing.py": PRICING, "/app/main.py": SHOP["shop/main.py"] });
    expect(shown).toEqual(["shop=/app"]);
  });

  it("maps code copied to / by its package", async () => {
    expect((await derive(SHOP, under("", SHOP), { workingDirs: ["/"], importPath: ["/"] })).shown).toEqual([
      "shop=/shop",
    ]);
  });

  it.each([
    ["a traceback names it", SHOP, { runningFiles: [`${SITE}/shop/main.py`] }, `${SITE}/shop/pricing.py`],
    ["the other is not on the import path", SHOP, { importPath: [SITE] }, `${SITE}/shop/pricing.py`],
    ["the other is in a src folder", under("src", SHOP), {}, `${SITE}/shop/pricing.py`],
    ["it is first on the import path", SHOP, {}, "/app/shop/pricing.py"],
  ])("binds in the copy that runs when %s", async (_, local, hints, file) => {
    const { map } = await derive(local, { ...under("/app", local), ...under(SITE, SHOP) }, hints);
    const pricing = Object.keys(local).find((name) => name.endsWith("pricing.py"));
    expect((await map.toRemote(pricing, 7)).file).toBe(file);
  });

  it("finds the right service of a monorepo, and the library copied in beside it", async () => {
    const other = { ...SHOP, "shop/pricing.py": "FREE = True\n" };
    const common = { "common/__init__.py": "", "common/log.py": "LEVEL = 1\n" };
    const local = { ...under("services/a", other), ...under("services/b", SHOP), ...under("libs", common) };
    const { shown } = await derive(local, under("/app", { ...SHOP, ...common }));
    expect(shown).toEqual(["libs/common=/app/common", "services/b=/app"]);
  });

  it("tells an edited single file from another project's namesake", async () => {
    expect((await derive({ "app.py": `import os\n${PRICING}` }, { "/app/app.py": PRICING })).shown).toEqual(["=/app"]);
    const { shown, map } = await derive({ "app.py": "print('other')\n" }, { "/app/app.py": PRICING });
    expect(shown).toEqual([]);
    expect(map.notes[0]).toContain("--source");
  });

  it("follows code that is loaded through a link, by either path", async () => {
    const { map, root } = await derive(SHOP, under("/releases/7", SHOP), {}, { links: { "/app": "/releases/7" } });
    for (const folder of ["/app", "/releases/7"]) {
      expect((await map.toLocal(`${folder}/shop/pricing.py`, 7)).file).toBe(join(root, "shop/pricing.py"));
    }
  });

  it("lets the narrower of two explicit mappings win, whatever their order", async () => {
    const explicit = [
      { local_root: ".", remote_root: "/app" },
      { local_root: "shop", remote_root: "/app/v2/" },
    ];
    const files = { ...under("/app", SHOP), "/app/v2/pricing.py": PRICING };
    const { map, shown } = await derive(SHOP, files, {}, { explicit });
    expect(shown).toEqual(["shop=/app/v2", "=/app"]);
    expect((await map.toRemote("shop/pricing.py", 7)).file).toBe("/app/v2/pricing.py");
  });

  it("refuses a mapping whose local side is missing", async () => {
    const explicit = [{ local_root: "nope", remote_root: "/app" }];
    await expect(derive(SHOP, {}, {}, { explicit })).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  });

  it("matches by suffix with no container, and takes no library for the application", async () => {
    const runningFiles = [`${SITE}/flask/main.py`, "/usr/lib/python3.12/unittest/main.py", "/srv/shop/pricing.py"];
    expect((await derive(SHOP, undefined, { runningFiles })).shown).toEqual(["=/srv"]);
  });
});

describe("translating lines", () => {
  it("reports no drift for CRLF and a BOM, and takes backslashes", async () => {
    const { map } = await derive(
      { ...SHOP, "shop/pricing.py": `\ufeff${PRICING.replaceAll("\n", "\r\n")}` },
      under("/app", SHOP),
    );
    expect(await map.toRemote("shop\\pricing.py", 7)).toEqual({
      file: "/app/shop/pricing.py",
      line: 7,
      drifted: false,
    });
    expect(map.drifted).toEqual([]);
  });

  it("moves a blank line or a comment to the next line of code", async () => {
    const { map } = await derive(SHOP, under("/app", SHOP));
    expect([(await map.toRemote("shop/pricing.py", 2)).line, (await map.toRemote("shop/pricing.py", 6)).line]).toEqual([
      4, 7,
    ]);
  });

  it("notices lines that are added after deriving, and refuses those", async () => {
    const { map, root } = await derive(SHOP, under("/app", SHOP));
    expect((await map.toLocal("/app/shop/pricing.py", 7)).line).toBe(7);
    writeFileSync(join(root, "shop/pricing.py"), "import os\n".repeat(5) + PRICING);
    expect(await map.toRemote("shop/pricing.py", 12)).toMatchObject({ line: 7, drifted: true });
    expect(await map.toLocal("/app/shop/pricing.py", 7)).toMatchObject({ line: 12, drifted: true, exact: true });
    await expect(map.toRemote("shop/pricing.py", 2)).rejects.toMatchObject({ code: "SOURCE_DRIFT" });
  });

  it("gives the nearest line for one that was changed, and names the file as drifted", async () => {
    const { map, root } = await derive(
      { ...SHOP, "shop/pricing.py": PRICING.replace("sum(", "max(") },
      under("/app", SHOP),
    );
    expect(await map.toLocal("/app/shop/pricing.py", 7)).toMatchObject({ line: 7, exact: false });
    expect(map.drifted).toEqual([join(root, "shop/pricing.py")]);
  });

  it("costs no round trip when a frame is seen again", async () => {
    const { map, remote } = await derive(SHOP, under("/app", SHOP));
    const look = () =>
      Promise.all(["/app/shop/main.py", "/opt/main.py", "<string>"].map((file) => map.toLocal(file, 1)));
    await look();
    const { trips } = remote;
    expect((await look()).map(({ mapped }) => mapped)).toEqual([true, false, false]);
    expect(remote.trips).toBe(trips);
  });

  it.each([
    ["shop/pricing.py", 99, "INVALID_ARGUMENT"],
    ["shop/nope.py", 1, "SOURCE_NOT_MAPPED"],
    ["tests/test_it.py", 1, "SOURCE_NOT_MAPPED"],
  ])("refuses %s:%d with %s", async (file, line, code) => {
    const { map } = await derive({ ...SHOP, "tests/test_it.py": "x = 1\n" }, under("/app", SHOP));
    await expect(map.toRemote(file, line)).rejects.toMatchObject({ code });
  });

  it("uses the container's files where there is no checkout", async () => {
    const { map } = await derive({}, under("/app", SHOP));
    expect(await map.findFunction("Cart.total")).toEqual({ file: "/app/shop/pricing.py", line: 13 });
    expect((await map.toRemote("shop/pricing.py", 7)).file).toBe("/app/shop/pricing.py");
    expect(await map.text("/app/shop/pricing.py")).toBe(PRICING);
  });
});

describe("a container that is not trusted", () => {
  it("cannot lead to a file outside the checkout, to a secret in it, or to its virtual environment", async () => {
    const outside = folderWith({ "secret.py": "KEY = 1\n" });
    const venv = ".venv/lib/python3.12/site-packages/lib.py";
    const paths = [
      `/app/../..${outside}/secret.py`,
      `${outside}/secret.py`,
      "/app/out/secret.py",
      "/app/.env",
      `/app/${venv}`,
    ];
    const files = { ...under("/app", SHOP), ...Object.fromEntries(paths.map((path) => [path, "bait\n"])) };
    const { map, root } = await derive({ ...SHOP, ".env": "KEY=1\n", [venv]: "bait\n" }, files, {
      runningFiles: paths,
    });
    symlinkSync(outside, join(root, "out"));
    for (const path of paths) {
      expect(await map.toLocal(path, 1)).toMatchObject({ file: path, mapped: false });
      expect((await map.text(path)) ?? "").not.toContain("KEY");
    }
    expect(await map.text(join(root, ".env"))).toBeUndefined();
  });
});

describe("finding places by name", () => {
  it("finds a function's first executable statement, past a namesake that is not shipped", async () => {
    const { map } = await derive({ ...SHOP, "tests/fake.py": "def total(): pass\n" }, under("/app", SHOP));
    for (const [name, line] of [
      ["total", 7],
      ["shop.pricing.total", 7],
      ["Cart.total", 13],
    ]) {
      expect((await map.findFunction(name)).line).toBe(line);
    }
  });

  it("lists the candidates when a name fits two functions, or none", async () => {
    const files = { ...SHOP, "shop/tax.py": "def total(): pass\n" };
    const { map } = await derive(files, under("/app", files));
    await expect(map.findFunction("total")).rejects.toThrow(/3 functions.*tax\.py:1/);
    await expect(map.findFunction("Basket.total")).rejects.toThrow(/No function.*Cart\.total/);
  });

  it("finds a statement whatever its spacing, and refuses one that is there twice", async () => {
    const { map } = await derive(SHOP, under("/app", SHOP));
    expect((await map.findStatement("shop/pricing.py", "net=sum( lines )")).line).toBe(7);
    await expect(map.findStatement("shop/pricing.py", "return")).rejects.toThrow(/8, 13/);
    await expect(map.findStatement("shop/pricing.py", "before tax")).rejects.toThrow(/no statement/);
  });
});
