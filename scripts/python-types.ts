/** Turns the two protocols into Python types. They are stubs, so mypy reads them and no container is sent them. */
import * as z from "zod";
import * as patches from "../src/agent/patch-protocol.js";
import * as agent from "../src/agent/protocol.js";
import * as requests from "../src/agent/request-protocol.js";
import { type MethodTable, RemoteError } from "../src/link/methods.js";
import * as relay from "../src/link/protocol.js";

type Schema = z.core.$ZodType;
type ProtocolModule = { METHOD_GROUPS: Record<string, MethodTable> } & Record<string, unknown>;

const pascal = (name: string) => name.replace(/(?:^|_)(\w)/g, (_, letter: string) => letter.toUpperCase());
const literals = (values: readonly unknown[]) => `Literal[${values.map((each) => JSON.stringify(each)).join(", ")}]`;

/** A schema that the protocol exports keeps its name. Any other object is named after where it is used. */
class Stub {
  private readonly definitions: string[] = [];
  private readonly exported = new Map<Schema, string>([[RemoteError, "RemoteError"]]);
  private readonly defined = new Set<Schema>();

  constructor(protocol: ProtocolModule) {
    for (const [name, value] of Object.entries(protocol))
      if (value instanceof z.ZodType) this.exported.set(value, name);
    for (const schema of this.exported.keys()) this.typeOf(schema, "");
    for (const [group, methods] of Object.entries(protocol.METHOD_GROUPS)) {
      const members = Object.entries(methods).map(
        ([name, method]) => `${name}: ${this.callable(pascal(name), method)}`,
      );
      this.defineClass(`${group}(TypedDict)`, members);
    }
  }

  text(source: string): string {
    const head = `# Generated from ${source} by \`npm run protocol\`. That file says what each name means.`;
    return `${[head, "from typing import Literal, NotRequired, Protocol, TypedDict", ...this.definitions].join("\n\n")}\n`;
  }

  private callable(name: string, { params, result }: MethodTable[string]): string {
    const keywords = Object.entries(params).map(([key, each]) => `${key}: ${this.typeOf(each, name + pascal(key))}`);
    const parameters = ["self", ...(keywords.length > 0 ? ["*", ...keywords] : [])].join(", ");
    this.defineClass(`${name}Method(Protocol)`, [
      `def __call__(${parameters}) -> ${this.typeOf(result, `${name}Result`)}: ...`,
    ]);
    return `${name}Method`;
  }

  private typeOf(schema: Schema, usedAs: string): string {
    const name = this.exported.get(schema);
    if (name === undefined) return this.spell(schema, usedAs);
    if (!this.defined.has(schema)) {
      this.defined.add(schema);
      const type = schema === agent.NativeThread ? "int" : this.spell(schema, name);
      if (type !== name) this.definitions.push(`${name} = ${type}`);
    }
    return name;
  }

  private spell(schema: Schema, name: string): string {
    if (schema instanceof z.ZodString) return "str";
    if (schema instanceof z.ZodBoolean) return "bool";
    if (schema instanceof z.ZodNull) return "None";
    if (schema instanceof z.ZodNumber) return schema.isInt ? "int" : "float";
    if (schema instanceof z.ZodEnum) return literals(schema.options);
    if (schema instanceof z.ZodLiteral) return literals([...schema.values]);
    if (schema instanceof z.ZodPipe) return this.spell(schema.in, name);
    if (schema instanceof z.ZodReadonly) return this.typeOf(schema.unwrap(), name);
    if (schema instanceof z.ZodNullable) return `${this.typeOf(schema.unwrap(), name)} | None`;
    if (schema instanceof z.ZodArray) return `list[${this.typeOf(schema.element, `${name}Item`)}]`;
    if (schema instanceof z.ZodRecord) return `dict[str, ${this.typeOf(schema.valueType, `${name}Value`)}]`;
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)
      return `NotRequired[${this.typeOf(schema.unwrap(), name)}]`;
    if (schema instanceof z.ZodUnion) return schema.options.map((each) => this.typeOf(each, name)).join(" | ");
    if (!(schema instanceof z.ZodObject)) throw new Error(`${name} has no Python type: ${schema._zod.def.type}.`);

    const own = schema.shape.event instanceof z.ZodLiteral ? `${pascal(String(schema.shape.event.value))}Event` : name;
    const fields = Object.entries<Schema>(schema.shape).map(
      ([key, each]) => `${key}: ${this.typeOf(each, own + pascal(key))}`,
    );
    this.defineClass(`${own}(TypedDict)`, fields);
    return own;
  }

  private defineClass(head: string, members: string[]): void {
    this.definitions.push([`class ${head}:`, ...members.map((member) => `    ${member}`)].join("\n"));
  }
}

/** The text of each stub, by its path in the repository. */
export function pythonTypes(): Record<string, string> {
  return {
    "src/python/podbreak_agent/protocol.pyi": new Stub({ ...requests, ...patches, ...agent }).text(
      "src/agent/protocol.ts",
    ),
    "src/python/podbreak_relay/protocol.pyi": new Stub(relay).text("src/link/protocol.ts"),
  };
}
