import { expect, it } from "vitest";
import { installedPackage, isApplicationModule, isLibrary } from "../../src/inspect/source/libraries.js";

const INSTALLED = "/usr/local/lib/python3.12/site-packages";

it.each([
  [`${INSTALLED}/flask/app.py`, true],
  ["/usr/lib/python3/dist-packages/yaml/loader.py", true],
  ["/usr/lib64/python3.11/json/decoder.py", true],
  ["<frozen importlib._bootstrap>", true],
  ["/app/shop/cart.py", false],
  ["/app/lib/python_tools/cart.py", false],
  ["/srv/our-packages/cart.py", false],
  ["/app/bin/serve", false],
])("judges %s by its path when no roots are known", (file, expected) => {
  expect(isLibrary(file)).toBe(expected);
});

it("counts as a library what is outside the roots, or installed below one", () => {
  const roots = ["/app", `${INSTALLED}/shop`];
  expect(isLibrary("/app/main.py", roots)).toBe(false);
  expect(isLibrary(`${INSTALLED}/shop/cart.py`, roots)).toBe(false);
  expect(isLibrary("/app/.venv/lib/python3.12/site-packages/flask/app.py", roots)).toBe(true);
  expect(isLibrary("/application/main.py", roots)).toBe(true);
});

it("takes neither a launcher nor a template for a module of the application", () => {
  const files = ["/usr/local/bin/gunicorn", "/app/templates/cart.html", `${INSTALLED}/six.py`, "/app/main.py"];
  expect(files.filter(isApplicationModule)).toEqual(["/app/main.py"]);
});

it("names the package of an installed file", () => {
  expect(installedPackage(`${INSTALLED}/flask/json/tag.py`)).toBe("flask");
  expect(installedPackage("/app/main.py")).toBeUndefined();
});
