/** Reads numeric constants from source files that cannot be imported, or that do not export them. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/package-files.js";

/**
 * Looks up `NAME = value` among all the files of a Python package, so that a file can be renamed. Where several
 * modules have the name, `beside` names another constant of the right one.
 */
export function constantsOf(pythonPackage: string): (name: string, beside?: string) => number {
  const folder = join(PACKAGE_ROOT, "src/python", pythonPackage);
  const modules = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".py"))
    .map((file) => readFileSync(join(folder, file), "utf8"));
  return (name, beside = name) => {
    const [source, ...others] = modules.filter((each) => assigned(name, each) && assigned(beside, each));
    if (source === undefined || others.length > 0) {
      const problem = source === undefined ? "No module" : "More than one module";
      const wanted = [...new Set([name, beside])].join(" and ");
      throw new Error(`${problem} of ${pythonPackage} defines ${wanted}. Update scripts/limits-page.ts.`);
    }
    return evaluate(name, source);
  };
}

/** A constant that a TypeScript file of `src/` keeps to itself. */
export function constantIn(file: string, name: string): number {
  const source = readFileSync(join(PACKAGE_ROOT, "src", file), "utf8");
  return evaluate(name, source.replace(/^const (\w+ = .*);$/gm, "$1"));
}

function assigned(name: string, source: string): string | undefined {
  return new RegExp(`^${name}(?:: \\w+)? = ([^#\\n]+)`, "m").exec(source)?.[1];
}

/** Understands numbers, the module's other constants, `*` and `<<`. */
function evaluate(expression: string, source: string): number {
  const text = expression.trim();
  const [base = "", shift] = text.split("<<");
  if (shift !== undefined) return evaluate(base, source) * 2 ** evaluate(shift, source);
  if (text.includes("*")) return text.split("*").reduce((product, factor) => product * evaluate(factor, source), 1);
  if (/^\d[\d_.]*(e-?\d+)?$/.test(text)) return Number(text.replaceAll("_", ""));
  const definition = /^\w+$/.test(text) ? assigned(text, source) : undefined;
  if (definition === undefined) throw new Error(`scripts/source-constants.ts cannot evaluate \`${expression}\`.`);
  return evaluate(definition, source);
}
