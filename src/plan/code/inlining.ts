import { type Definition, type Statement, scoped } from "../../syntax/declarations.js";
import { type CallExpression, type Expression, lastName } from "../../syntax/expressions.js";
import type { CodeSite, Project } from "./project.js";
import type { Router, RouteTable } from "./route-table.js";
import { UNKNOWN } from "./strings.js";
import { spread, substituted, tiedTo, type Values, valuesOf } from "./substitution.js";

/** How many of the application's functions may lie between a route's declaration and the framework. */
const MAX_DEPTH = 4;
const MAX_CALLS = 5000;
const MAX_ITERATIONS = 500;

interface Callee {
  file: string;
  definition: Definition;
  values: Values;
}

/**
 * Finds the routes that an application adds through its own functions and loops. It reads the body of such a function
 * with the call's arguments in place of the parameters, and the frameworks see the result as if it were written out.
 */
export class Inliner {
  private readonly done = new Set<string>();
  private readonly active: Definition[] = [];
  private calls = 0;

  constructor(
    private readonly table: RouteTable,
    private readonly project: Project,
  ) {}

  read(file: string): void {
    if (this.done.has(file)) return;
    this.done.add(file);
    this.calls = 0;
    const { definitions, statements } = this.project.module(file);
    for (const definition of definitions) {
      const site = { file, scope: definition.scope };
      const decorated: Expression = { kind: "name", name: definition.name, site: { file, scope: "" } };
      for (const decorator of definition.decorators)
        if (decorator.kind === "call" && mayHoldPath(decorator)) this.decorate(decorator, decorated, site);
    }
    for (const statement of statements) this.readStatement(statement, file, new Map(), statement.loop !== undefined);
  }

  /** `isNew` says that the table has not seen the statement with these values. */
  private readStatement(statement: Statement, file: string, values: Values, isNew: boolean, into?: Router): void {
    const site = { file, scope: statement.scope };
    const { target } = statement;
    const router: Router | undefined =
      into ?? (target === undefined ? undefined : { kind: "variable", file, name: target });
    for (const iteration of this.iterationsOf(statement, site, values)) {
      const value = iteration.size === 0 ? statement.value : substituted(statement.value, iteration);
      if (isNew) this.table.readStatement(value, site, router, into !== undefined);
      if (value.kind === "call" && value.callee.kind === "call" && value.args[0])
        this.decorate(value.callee, value.args[0], site);
      const isAppended = value.kind === "call" && /^(?:append|extend)$/.test(lastName(value));
      const [items, list] = isAppended ? [value.args, this.table.receiverOf(value, site)] : [[value], router];
      for (const call of items.flatMap(callsIn)) {
        const callee = isNew || mayHoldPath(call) ? this.calleeOf(call, site) : undefined;
        if (callee) this.enter(callee, list);
      }
    }
  }

  /** Reads a function's body. What it returns goes into the list of routes that its result is put in. */
  private enter({ file, definition, values }: Callee, list: Router | undefined): void {
    if (this.active.length >= MAX_DEPTH || this.active.includes(definition) || ++this.calls > MAX_CALLS) return;
    this.active.push(definition);
    for (const statement of this.project.module(file).statements.filter(({ scope }) => scope === definition.name)) {
      this.readStatement(statement, file, values, true, statement.value === definition.returns ? list : undefined);
      this.assign(statement, file, values);
    }
    this.active.pop();
  }

  /** Follows an assignment that builds a path or a view. A parameter that is given an unknown value keeps its own. */
  private assign({ target, scope, value: written }: Statement, file: string, values: Values): void {
    if (target === undefined) return;
    const value = substituted(written, values);
    const isText = this.project.text(value, { file, scope }) !== UNKNOWN;
    const isView = value.kind === "call" && lastName(value) === "as_view";
    if (isText || isView || value.kind === "name" || value.kind === "attribute")
      values.set(target.slice(scope.length + 1), tiedTo(value, { file, scope }));
  }

  /** `decorator(handler)`, where the decorator is a framework's, or the result of one of the application's functions. */
  private decorate(decorator: CallExpression, handler: Expression, site: CodeSite): void {
    const callee = this.calleeOf(decorator, site);
    if (callee === undefined) {
      const found = this.project.definitionBehind(handler, site);
      // The table has already read a decorator that is written directly above its definition.
      const isAlreadyRead = this.active.length === 0 && handler.kind === "name" && handler.site !== undefined;
      if (found && !isAlreadyRead) this.table.readDecorator(decorator, found, site);
      return;
    }
    const { file, definition, values } = callee;
    if (this.active.length >= MAX_DEPTH || definition.returns === undefined) return;
    const own = { file, scope: definition.name };
    const { statements, bindings, definitions } = this.project.module(file);
    for (const statement of statements) if (statement.scope === definition.name) this.assign(statement, file, values);
    const returned = substituted(definition.returns, values);
    const inner = returned.kind === "name" ? bindings.get(scoped(definition.name, returned.name)) : undefined;
    this.active.push(definition);
    if (returned.kind === "call") this.decorate(returned, handler, own);
    if (inner?.kind === "function") {
      // The inner function may register a wrapper of its own. The user wants to stop in what that wraps.
      const wrappers = definitions.filter(({ scope }) => scope === inner.name);
      const names = [inner.parameters[0]?.name ?? "", ...wrappers.map(({ name }) => name.slice(inner.name.length + 1))];
      for (const name of names) values.set(name, tiedTo(handler, site));
      this.enter({ file, definition: inner, values }, undefined);
      for (const each of wrappers.flatMap(({ decorators }) => decorators).map((each) => substituted(each, values)))
        if (each.kind === "call") this.decorate(each, tiedTo(handler, site), { file, scope: inner.name });
    }
    this.active.pop();
  }

  private calleeOf(written: CallExpression, site: CodeSite): Callee | undefined {
    const found = this.project.resolve(written.callee, site);
    if (found?.kind !== "definition" || found.definition.kind !== "function") return undefined;
    return { ...found, values: valuesOf(found.definition, written, site) };
  }

  /**
   * The values for each iteration of the statement's loop, if that is over a list or a dictionary that the source
   * spells out.
   */
  private iterationsOf({ loop }: Statement, site: CodeSite, values: Values): Values[] {
    if (loop === undefined) return [values];
    const given = substituted(loop.over, values);
    const over =
      given.kind === "call" && given.callee.kind === "attribute" && given.callee.name === "items"
        ? given.callee.of
        : given;
    const { value, site: where } = this.project.assigned(this.project.resolve(over, site)) ?? { value: over, site };
    const items =
      value.kind === "dict"
        ? value.entries.map((items): Expression => ({ kind: "list", items }))
        : value.kind === "list"
          ? value.items
          : spread(value);
    return items.slice(0, MAX_ITERATIONS).map((written) => {
      const item = tiedTo(written, where);
      const parts = loop.names.length > 1 && item.kind === "list" ? item.items : [item];
      return new Map([
        ...values,
        ...loop.names.flatMap((name, index) => (parts[index] ? [[name, parts[index]] as const] : [])),
      ]);
    });
  }
}

function callsIn(expression: Expression): CallExpression[] {
  if (expression.kind === "call") return [expression];
  return expression.kind === "list" || expression.kind === "sum" ? expression.items.flatMap(callsIn) : [];
}

/** Following a call may parse another file, so only those with a string or a constant among their arguments are followed. */
function mayHoldPath({ args, keywords }: CallExpression): boolean {
  return [...args, ...keywords.values()].some(
    (arg) => /^(?:text|sum|list)$/.test(arg.kind) || /^[A-Z_\d]+$/.test(lastName(arg)),
  );
}
