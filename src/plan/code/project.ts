import { dirname, join } from "node:path";
import { type Declarations, type Definition, declarationsOf, scoped } from "../../syntax/declarations.js";
import { type CallExpression, type Expression, lastName } from "../../syntax/expressions.js";
import { type FunctionSpan, functionsOf } from "../../syntax/functions.js";
import { PythonFile } from "../../syntax/python-file.js";
import { sideFolderOf } from "./folders.js";
import { ModuleIndex } from "./modules.js";
import { TextSearch } from "./search.js";
import type { SourceTexts } from "./source-texts.js";
import { builtString, UNKNOWN } from "./strings.js";
import { substituted, valuesOf } from "./substitution.js";

/** The file and scope of an expression, in which its names are looked up. */
export interface CodeSite {
  file: string;
  scope: string;
}

/** What a name refers to. A module may be a package that has no file. */
export type Referent =
  | { kind: "module"; name: string; file: string }
  | { kind: "definition"; file: string; definition: Definition }
  | { kind: "variable"; file: string; name: string };

export type Defined = Extract<Referent, { kind: "definition" }>;

const MAX_ANCESTORS = 60;
const MAX_HOPS = 24;
/** A module of this size is generated, and declares nothing of interest. */
const MAX_PARSED = 1 << 20;

/** The application's source. It follows names across modules, and parses a file only when a question needs it. */
export class Project {
  private readonly parsed = new Map<string, Declarations & { functions: FunctionSpan[] }>();
  readonly search: TextSearch;
  private readonly modules: ModuleIndex;

  private readonly ancestries = new Map<Definition, Defined[]>();

  /** `root` is the checkout's folder. */
  constructor(
    readonly texts: SourceTexts,
    readonly root = "",
  ) {
    this.modules = new ModuleIndex(texts.keys());
    this.search = new TextSearch(texts, () => this.parsed.keys());
  }

  canParse(text: string): boolean {
    return text.length <= MAX_PARSED;
  }

  /** Whether a file is in a folder of examples, docs or tests. A package's own `docs` or `samples` may be a feature. */
  isExample(file: string): boolean {
    const folder = sideFolderOf(this.root, file);
    if (folder === undefined) return false;
    const isPackage = (path: string) => this.texts.has(join(path, "__init__.py"));
    return /(?:test|example)[^\\/]*$/i.test(folder) || !(isPackage(folder) || isPackage(dirname(folder)));
  }

  module(file: string, text?: string): Declarations & { functions: FunctionSpan[] } {
    const known = this.parsed.get(file);
    if (known) return known;
    text ??= this.texts.get(file);
    const source = new PythonFile(text !== undefined && this.canParse(text) ? text : "");
    const module = { ...declarationsOf(source), functions: functionsOf(source) };
    this.parsed.set(file, module);
    return module;
  }

  fileOf(name: string, from: string): string | undefined {
    return this.modules.fileOf(name, from);
  }

  resolve(expression: Expression | undefined, site: CodeSite, hops = 0): Referent | undefined {
    if (expression === undefined || hops > MAX_HOPS) return undefined;
    if (expression.kind === "name") return this.lookUp(expression.name, expression.site ?? site, hops + 1);
    if (expression.kind === "attribute") {
      const owner = this.resolve(expression.of, site, hops + 1);
      return owner && this.member(owner, expression.name, hops + 1);
    }
    const callee = expression.kind === "call" ? this.resolve(expression.callee, site, hops + 1) : undefined;
    if (callee?.kind !== "definition") return undefined;
    const { file, definition } = callee;
    return definition.kind === "class"
      ? callee
      : this.resolve(definition.returns, { file, scope: definition.name }, hops + 1);
  }

  /** A module's global or submodule, or an attribute of a class or of its instance. */
  member(owner: Referent, name: string, hops = 0): Referent | undefined {
    if (hops > MAX_HOPS) return undefined;
    if (owner.kind === "variable") {
      const assigned = this.assigned(owner);
      const instance = assigned && this.resolve(assigned.value, assigned.site, hops + 1);
      return instance?.kind === "definition" ? this.member(instance, name, hops + 1) : undefined;
    }
    if (owner.kind === "definition") {
      for (const { file, definition } of this.ancestryOf(owner)) {
        const found = this.resolveBinding(scoped(definition.name, name), file, hops + 1);
        if (found) return found;
      }
      return undefined;
    }
    const submodule: Referent = {
      ...owner,
      name: owner.name.endsWith(".") ? owner.name + name : `${owner.name}.${name}`,
    };
    const file = this.fileOf(owner.name, owner.file);
    const text = file === undefined ? "" : (this.texts.get(file) ?? "");
    // A router is usually imported from the module that creates it. A regex sees that, and saves parsing hundreds of
    // files.
    if (file !== undefined && makesRouter(text, name)) return { kind: "variable", file, name };
    const isSelf = file === owner.file && this.fileOf(submodule.name, owner.file) !== undefined;
    const mayDefine = file !== undefined && !isSelf && (text.includes(name) || text.includes("import *"));
    return (mayDefine ? this.lookUp(name, { file, scope: "" }, hops + 1) : undefined) ?? submodule;
  }

  /** A class and its bases in the checkout, in the order in which Python looks for a method. */
  ancestryOf(owner: Defined): Defined[] {
    const { file, definition } = owner;
    const known = this.ancestries.get(definition);
    if (known) return known;
    // This also ends a circle of bases.
    this.ancestries.set(definition, [owner]);
    const inherited = definition.bases.flatMap((base) => {
      const parent = this.resolve(base.kind === "subscript" ? base.of : base, { file, scope: definition.scope });
      return parent?.kind === "definition" ? this.ancestryOf(parent) : [];
    });
    // A base that several others share comes after all of them.
    const last = inherited.filter(
      (each, index) => inherited.findLastIndex((other) => other.definition === each.definition) === index,
    );
    const ancestry = [owner, ...last].slice(0, MAX_ANCESTORS);
    this.ancestries.set(definition, ancestry);
    return ancestry;
  }

  /** The methods of a class and of its bases, an overriding one before the one that it overrides. */
  methodsOf(owner: Defined): Defined[] {
    return this.ancestryOf(owner).flatMap(({ file, definition: { name } }) =>
      this.module(file)
        .definitions.filter(({ scope, kind }) => scope === name && kind === "function")
        .map((definition): Defined => ({ kind: "definition", file, definition })),
    );
  }

  /** Sees through `View.as_view()`, `login_required(view)` and variables that hold either, to the view's definition. */
  definitionBehind(view: Referent | Expression | undefined, site: CodeSite, hops = 0): Defined | undefined {
    if (view === undefined || view.kind === "module" || hops > 8) return undefined;
    if (view.kind === "definition") return view;
    const behind = (inner: Referent | Expression | undefined, at = site) => this.definitionBehind(inner, at, hops + 1);
    if (view.kind === "variable") {
      const assigned = this.assigned(view);
      return assigned && behind(assigned.value, assigned.site);
    }
    if (view.kind !== "call") return behind(this.resolve(view, site));
    if (lastName(view) === "as_view" && view.callee.kind === "attribute") return behind(view.callee.of);
    return behind(view.args[0]) ?? behind(this.resolve(view, site));
  }

  assigned(referent: Referent | undefined): { value: Expression; site: CodeSite } | undefined {
    const binding = referent?.kind === "variable" ? this.module(referent.file).bindings.get(referent.name) : undefined;
    return referent && binding?.kind === "value"
      ? { value: binding.value, site: { file: referent.file, scope: binding.scope } }
      : undefined;
  }

  /** The value of a string expression, with UNKNOWN for each part that is not a constant. */
  text(expression: Expression, site: CodeSite, hops = 0): string {
    if (expression.kind === "text") return expression.text;
    if (hops > 8) return UNKNOWN;
    if (expression.kind === "sum")
      return expression.items
        .map((item) => this.text(item, site, hops + 1))
        .join("")
        .slice(0, 1000);
    if (expression.kind === "call") return this.returnedText(expression, site, hops + 1);
    const assigned = this.assigned(this.resolve(expression, site));
    return assigned ? this.text(assigned.value, assigned.site, hops + 2) : UNKNOWN;
  }

  /** Whether an expression is a string of which something is known. */
  isText(expression: Expression, site: CodeSite): boolean {
    return (
      /^(?:text|sum)$/.test(expression.kind) ||
      (/^[A-Z_\d]+$/.test(lastName(expression)) && this.text(expression, site) !== UNKNOWN)
    );
  }

  private returnedText(call: CallExpression, site: CodeSite, hops: number): string {
    const built = builtString(call, (each) => this.text(each, site, hops));
    const callee = built === undefined ? this.resolve(call.callee, site) : undefined;
    if (callee?.kind !== "definition" || !callee.definition.returns) return built ?? UNKNOWN;
    const { file, definition } = callee;
    return this.text(
      substituted(callee.definition.returns, valuesOf(definition, call, site)),
      { file, scope: definition.name },
      hops,
    );
  }

  private lookUp(name: string, { file, scope }: CodeSite, hops: number): Referent | undefined {
    const { bindings, starImports } = this.module(file);
    for (let at = scope; ; at = at.slice(0, Math.max(0, at.lastIndexOf(".")))) {
      if (bindings.has(scoped(at, name))) return this.resolveBinding(scoped(at, name), file, hops);
      if (at === "") break;
    }
    const members = starImports.map((module) => this.member({ kind: "module", name: module, file }, name, hops + 8));
    return members.find((member) => member && member.kind !== "module");
  }

  private resolveBinding(name: string, file: string, hops: number): Referent | undefined {
    const binding = this.module(file).bindings.get(name);
    if (binding === undefined) return undefined;
    if (binding.kind === "import") {
      const module: Referent = { kind: "module", name: binding.module, file };
      return binding.member === undefined ? module : this.member(module, binding.member, hops + 1);
    }
    if (binding.kind !== "value") return { kind: "definition", file, definition: binding };
    // An alias resolves to its target, and a factory call to the variable that it returns. An instance stays a
    // variable.
    const same = this.resolve(binding.value, { file, scope: binding.scope }, hops + 1);
    const isAlias = same && (binding.value.kind === "call" ? same.kind === "variable" : same.kind !== "module");
    return isAlias ? same : { kind: "variable", file, name };
  }
}

function makesRouter(text: string, name: string): boolean {
  const made = /^ *(?::[^=\n]*)?= *[\w.]*(?:Router|Blueprint)\(/;
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const end = at + name.length;
    if ((at === 0 || text[at - 1] === "\n") && made.test(text.slice(end, end + 200))) return true;
  }
  return false;
}
