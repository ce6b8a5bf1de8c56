import { expect, it } from "vitest";
import { installedPackage, isApplicationModule, isLibrary } from "../../src/inspect/source/libraries.js";

const INSTALLED = "/usr/local/lib/python3.12/site-packages";
const UNZIPPED = "/root/.cache/pex/unzipped_pexes/4/69c894e8abc4ad69c90b4536d5e3443b870b56a0";

it.each([
  [`${INSTALLED}/flask/app.py`, true],
  ["/usr/lib/python3/dist-packages/yaml/loader.py", true],
  ["/usr/lib64/python3.11/json/decoder.py", true],
  ["<frozen importlib._bootstrap>", true],
  [`${UNZIPPED}/__main__.py`, true],
  [`${UNZIPPED}/.bootstrap/pex/pex.py`, true],
  ["/root/.cache/pex/installed_wheels/2/9f3a/flask-3.1.3-py3-none-any.whl/flask/app.py", true],
  [`${UNZIPPED}/shop/__main__.py`, false],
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
