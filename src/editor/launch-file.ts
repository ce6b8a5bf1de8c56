import { chmod, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  applyEdits,
  type FormattingOptions,
  findNodeAtLocation,
  format,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { messageOf, PodbreakError } from "../errors.js";
import { replaceFile } from "../saving.js";
import type { LaunchConfiguration } from "./launch-configuration.js";

const BOM = "\ufeff";
const HINT = "It was left as it is. Mend it, or add the configuration yourself.";

/** Puts the configuration in the folder's `.vscode/launch.json`, and gives that file's path. */
export async function writeLaunchFile(folder: string, configuration: LaunchConfiguration): Promise<string> {
  const file = join(folder, ".vscode", "launch.json");
  try {
    const real = await realpath(file).catch(() => undefined);
    const before = real === undefined ? "" : decode(await readFile(real), file);
    const after = mergeLaunch(before, configuration, file);
    if (after !== before) await replace(real ?? file, after);
    return file;
  } catch (cause) {
    if (cause instanceof PodbreakError) throw cause;
    throw new PodbreakError("FORBIDDEN", `${file} could not be written: ${messageOf(cause)}`, { hint: HINT, cause });
  }
}

/** Comments, layout and other entries stay. An entry of the same name keeps all but the fields that we set. */
export function mergeLaunch(original: string, configuration: LaunchConfiguration, file: string): string {
  if (original.startsWith(BOM)) return BOM + mergeLaunch(original.slice(1), configuration, file);
  const layout = layoutOf(original);
  const root = parse(original, file);
  if (!root) {
    const document = JSON.stringify({ version: "0.2.0", configurations: [configuration] });
    const comments = original.trim() && original.trimEnd() + layout.eol;
    return comments + applyEdits(document, format(document, undefined, layout)) + layout.eol;
  }
  const lists = root.children?.filter(({ children }) => children?.[0]?.value === "configurations") ?? [];
  const list = lists[0]?.children?.[1];
  if (root.type !== "object" || lists.length > 1 || (list && list.type !== "array")) {
    throw unreadable(`${file} is not an object with one list of "configurations".`);
  }
  if (!list) return append(original, root, `"configurations":${JSON.stringify([configuration])}`, layout);

  const index = (list.children ?? []).findIndex(
    (entry) => findNodeAtLocation(entry, ["name"])?.value === configuration.name,
  );
  if (index < 0) return append(original, list, JSON.stringify(configuration), layout);
  const { type, request, connect } = configuration;
  const hasAddress = findNodeAtLocation(list, [index, "connect"])?.type === "object";
  const fields: [JSONPath, unknown][] = [
    [["type"], type],
    [["request"], request],
  ];
  if (hasAddress) fields.push([["connect", "host"], connect.host], [["connect", "port"], connect.port]);
  else fields.push([["connect"], connect]);
  return fields.reduce(
    (text, [path, value]) => applyEdits(text, modify(text, ["configurations", index, ...path], value, {})),
    original,
  );
}

/** jsonc-parser's own insertion would move a comment that follows the last entry, and lay that entry out anew. */
function append(text: string, parent: Node, json: string, layout: Required<Layout>): string {
  const close = parent.offset + parent.length - 1;
  const last = parent.children?.at(-1);
  const end = last ? last.offset + last.length : parent.offset + 1;
  const between = text.slice(end, close);
  const hasComma = between.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "").includes(",");
  const margin = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "";
  const inner = margin + (layout.insertSpaces ? " ".repeat(layout.tabSize) : "\t");
  const lines = applyEdits(json, format(json, undefined, layout)).split(layout.eol);
  const added = ["", ...lines.map((line) => inner + line), margin].join(layout.eol);
  return text.slice(0, end) + (last && !hasComma ? "," : "") + between.trimEnd() + added + text.slice(close);
}

type Layout = Pick<FormattingOptions, "eol" | "insertSpaces" | "tabSize">;

function layoutOf(text: string): Required<Layout> {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "    ";
  return { eol: text.includes("\r\n") ? "\r\n" : "\n", insertSpaces: indent[0] === " ", tabSize: indent.length };
}

function parse(text: string, file: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root;
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
  throw unreadable(`Line ${line} of ${file} is not JSON with comments: ${printParseErrorCode(first.error)}.`);
}

function decode(bytes: Buffer, file: string): string {
  const text = bytes.toString();
  if (text.includes("\0") || !Buffer.from(text).equals(bytes)) throw unreadable(`${file} is not in UTF-8.`);
  return text;
}

function unreadable(message: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", message, { hint: HINT });
}

/** The file keeps its mode. */
async function replace(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const old = await stat(file).catch(() => undefined);
  await replaceFile(file, text, old?.mode);
  if (old) await chmod(file, old.mode); // the umask may have taken bits from it
}
