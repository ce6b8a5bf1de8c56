/** Finds the file of a dotted module name, without knowing the import path. */
export class ModuleIndex {
  private readonly byName = new Map<string, string[]>();
  /** The same files by their last two names, for each name that has been asked for. Thousands may be called `views`. */
  private readonly byTwoNames = new Map<string, Map<string, string[]>>();

  constructor(files: Iterable<string>) {
    for (const file of files) addTo(this.byName, lastNames(modulePath(file), 1), file);
  }

  /** In a monorepo many files fit, and the one nearest to `from` is meant. */
  fileOf(name: string, from: string): string | undefined {
    const dots = name.search(/[^.]|$/);
    const rest = name.slice(dots).split(".").filter(Boolean);
    const origin = from.replaceAll("\\", "/");
    const wanted = dots > 0 ? [...origin.split("/").slice(0, -dots), ...rest].join("/") : `/${rest.join("/")}`;
    const fits = this.namesakesOf(wanted).filter((file) => modulePath(file).endsWith(wanted));
    const nearness = (path: string) =>
      commonFolderLength(`${path.slice(0, -wanted.length)}/`, origin) - path.length / 1000;
    return fits
      .filter((file) => file !== from || dots > 0 || fits.length === 1)
      .sort((a, b) => nearness(modulePath(b)) - nearness(modulePath(a)))[0];
  }

  private namesakesOf(path: string): string[] {
    const name = lastNames(path, 1);
    const files = this.byName.get(name) ?? [];
    if (files.length < 2 || path.lastIndexOf("/") <= 0) return files;
    let index = this.byTwoNames.get(name);
    if (index === undefined) {
      index = new Map();
      for (const file of files) addTo(index, lastNames(modulePath(file), 2), file);
      this.byTwoNames.set(name, index);
    }
    return index.get(lastNames(path, 2)) ?? [];
  }
}

/** `/src/shop/cart` for `/src/shop/cart.py` and for `/src/shop/cart/__init__.py`. */
export function modulePath(file: string): string {
  const path = file.includes("\\") ? file.replaceAll("\\", "/") : file;
  const ending = ["/__init__.py", ".py"].find((each) => path.endsWith(each));
  return ending ? path.slice(0, -ending.length) : path;
}

function lastNames(path: string, count: 1 | 2): string {
  const last = path.lastIndexOf("/");
  return path.slice((count === 1 ? last : path.lastIndexOf("/", last - 1)) + 1);
}

function addTo(index: Map<string, string[]>, key: string, file: string): void {
  const known = index.get(key);
  if (known) known.push(file);
  else index.set(key, [file]);
}

function commonFolderLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.lastIndexOf("/", length - 1);
}
