import { stripVTControlCharacters } from "node:util";
import type { Mask } from "../../probes/requests/captured.js";
import type { SecretSources } from "../../probes/waiting-probe.js";
import { type Dialect, maskAssignments, maskRepr } from "./assignments.js";
import { maskCommands } from "./commands.js";
import { maskFields } from "./fields.js";
import { KnownSecrets, secretsOfEnvironment } from "./known.js";
import { REDACTED } from "./marks.js";
import { holdsSecret, isSecretName } from "./names.js";
import { secretsOfRequest } from "./request-secrets.js";
import { maskShapes } from "./shapes.js";
import { maskNetloc } from "./urls.js";

/** Fields that hold Python, unless the `file` beside them is of another kind. */
const CODE_FIELDS = new Set(["source", "statement", "condition", "expression", "code", "expected_content"]);
const PYTHON_FILE = /\.py[iw]?$|>$|^$/;
/** A caller passes these back, so they must survive even a secret that is also a folder's or a service's name. */
const ADDRESS_FIELDS = new Set(["file", "remote_file", "local_root", "remote_root", "container", "instance", "target"]);
/** Their keys are the service's own names, so no flag is added among them. */
const MAP_FIELDS = new Set(["arguments", "headers"]);
/** Text this long may have been cut without a mark. */
const MAYBE_CUT_CHARS = 200;

/** Masks secrets by name, by shape and by value. It works on copies, and masking twice changes nothing more. */
export class Redactor {
  constructor(readonly known = new KnownSecrets()) {}

  /** A mask that knows these secrets too. This redactor does not learn them. */
  alsoHiding({ texts = [], requests = [], environments = [] }: SecretSources): Mask {
    const secrets = [...environments.flatMap(secretsOfEnvironment), ...requests.flatMap(secretsOfRequest), ...texts];
    const other = new Redactor(this.known.with(secrets));
    return (value) => other.data(value);
  }

  /** A logger's colours come between a name and its value, so text that holds a secret loses them. */
  text(text: string, dialect: Dialect = "text"): string {
    const plain = text.includes("\x1b") ? stripVTControlCharacters(text) : text;
    const masked = this.plainText(plain, dialect);
    return masked === plain && plain !== text ? this.plainText(text, dialect) : masked;
  }

  private plainText(text: string, dialect: Dialect): string {
    const mark = text.length >= MAYBE_CUT_CHARS && !/(:\d+|\.\.\.)$/.test(text) ? "…" : "";
    const masked = maskCommands(maskFields(maskShapes(this.known.mask(text + mark))));
    return maskAssignments(mark && masked.endsWith(mark) ? masked.slice(0, -1) : masked, dialect);
  }

  /** A masked copy of JSON data. A variable that lost something is flagged `redacted`. */
  data<T>(value: T): T {
    // The cast holds because only strings are replaced, and by strings.
    return this.walk(value, "text") as T;
  }

  /**
   * Returns a masker for one stream's lines. It remembers the last line, to recognise the final line of a private key.
   */
  lines(): (line: string) => string {
    let previous = "";
    return (line) => {
      const context = /[A-Za-z0-9+/]{64}$/.exec(previous.slice(-64))?.[0];
      previous = line;
      return context ? this.text(`${context}\n${line}`).replace(/^.*\n/, "") : this.text(line);
    };
  }

  private walk(value: unknown, dialect: Dialect): unknown {
    if (typeof value === "string") return this.text(value, dialect);
    if (Array.isArray(value)) {
      return value.map((item, at) => (isSecretOption(value[at - 1]) ? maskAllStrings(item) : this.walk(item, dialect)));
    }
    return isRecord(value) ? this.record(value) : value;
  }

  private record(record: Record<string, unknown>): Record<string, unknown> {
    const file = typeof record.file === "string" ? record.file : "";
    const holdsPython = PYTHON_FILE.test(file);
    const copy = Object.fromEntries(
      Object.entries(record).map(([key, value]) => {
        if (typeof value === "string" ? holdsSecret(key, value) : isSecretName(key))
          return [key, maskAllStrings(value)];
        if (key === "source" && !holdsPython && isSecretFile(file)) return [key, maskAllStrings(value)];
        if (MAP_FIELDS.has(key) && isRecord(value)) {
          return [key, Object.fromEntries(Object.entries(this.record(value)).filter(([name]) => name in value))];
        }
        if (ADDRESS_FIELDS.has(key) && typeof value === "string") return [key, maskShapes(value)];
        return [key, this.walk(value, holdsPython && CODE_FIELDS.has(key) ? "code" : "text")];
      }),
    );
    // A debugpy that podbreak did not inject renders values itself, and masks none.
    for (const [label, shown] of [
      ["name", "value"],
      ["expression", "result"],
    ] as const) {
      const [name, repr] = [record[label], copy[shown]];
      if (typeof name !== "string" || typeof repr !== "string") continue;
      // The agent sets this field on a result once it has told the secret parts from the others.
      const isMaskedByAgent = label === "expression" && record.redacted !== undefined;
      const masked = isMaskedByAgent ? repr : maskNamed(name, repr);
      Object.assign(copy, { [shown]: masked }, masked.includes(REDACTED) && { redacted: true });
    }
    return copy;
  }
}

/** Masks a repr if `name`, which is a variable's name or an expression, suggests a secret. */
function maskNamed(name: string, repr: string): string {
  const text = /^b?["'](.*?)["']?$/s.exec(repr)?.[1] ?? "";
  if (name.match(/[\w-]+/g)?.some((word) => holdsSecret(word, text))) return maskRepr(repr);
  return /netloc["']?$/.test(name) ? maskNetloc(repr) : repr;
}

function maskAllStrings(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(maskAllStrings);
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, maskAllStrings(each)]));
  return typeof value === "string" && value !== "" ? REDACTED : value;
}

/** Such as `/run/secrets/db`, whose whole content is the secret. */
function isSecretFile(path: string): boolean {
  return /\/secrets\//.test(path) || isSecretName(path.split(/[\\/]/).at(-1) ?? "");
}

function isSecretOption(word: unknown): boolean {
  return typeof word === "string" && /^--?[\w-]+$/.test(word) && isSecretName(word);
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Date);
}
