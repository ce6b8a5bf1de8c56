import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { parse, parseDocument } from "yaml";
import * as z from "zod";
import { messageOf, PodbreakError } from "../../errors.js";
import { list } from "./list.js";

const YAML = { prettyErrors: false, uniqueKeys: false, merge: true, logLevel: "error" } as const;

const Word = z.union([z.string(), z.number().transform(String)]);
/** To kubectl an empty value is the same as none. */
const Text = Word.nullish().transform((text) => text || undefined);
/** kubectl reads YAML 1.1, in which `yes` and `on` are true. */
const Flag = z.union([z.boolean(), z.stringbool()]).nullish().transform(Boolean);
const Base64 = Text.transform((text) => text && Buffer.from(text, "base64").toString());

const ContextEntry = z.object({ cluster: Text, user: Text, namespace: Text });

const ClusterEntry = z.object({
  server: Text,
  "tls-server-name": Text,
  "insecure-skip-tls-verify": Flag,
  "certificate-authority": Text,
  "certificate-authority-data": Base64,
  "proxy-url": Text,
  "disable-compression": Flag,
  extensions: list(z.object({ name: Text, extension: z.unknown().optional() })),
});
export type ClusterEntry = z.infer<typeof ClusterEntry>;

const PluginEntry = z.object({
  apiVersion: z.string().min(1),
  command: z.string().min(1),
  args: list(Word),
  env: list(z.object({ name: z.string().min(1), value: Text })),
  installHint: Text,
  provideClusterInfo: Flag,
  interactiveMode: Text.pipe(z.enum(["Never", "IfAvailable", "Always"]).optional()),
});
export type PluginEntry = z.infer<typeof PluginEntry>;

const UserEntry = z.object({
  "client-certificate": Text,
  "client-certificate-data": Base64,
  "client-key": Text,
  "client-key-data": Base64,
  token: Text,
  tokenFile: Text,
  username: Text,
  password: Text,
  as: Text,
  "as-uid": Text,
  "as-groups": list(Word),
  "as-user-extra": z.record(z.string(), list(Word)).nullish(),
  "auth-provider": z.object({ name: z.string(), config: z.record(z.string(), Text).nullish() }).nullish(),
  exec: PluginEntry.nullish(),
});
export type UserEntry = z.infer<typeof UserEntry>;

/** An entry is checked only once it is used, so that a fault in one context does not block the others. */
const Named = list(z.looseObject({ name: Text }));
const KubeconfigFile = z.object({ "current-context": Text, contexts: Named, clusters: Named, users: Named });

/** One or more files. The first that has a name gives the whole of that entry, and the base of its relative paths. */
export class Kubeconfig {
  constructor(private readonly parts: { file: string; content: z.infer<typeof KubeconfigFile> }[]) {}

  static read(files: readonly string[]): Kubeconfig {
    return new Kubeconfig(files.map((file) => ({ file: resolve(file), content: readFile(file) })));
  }

  get currentContext(): string | undefined {
    return this.parts.map(({ content }) => content["current-context"]).find(Boolean);
  }

  get contextNames(): string[] {
    return [...new Set(this.parts.flatMap(({ content }) => content.contexts.flatMap(({ name }) => name ?? [])))];
  }

  context(name: string | undefined): z.infer<typeof ContextEntry> | undefined {
    return this.find("context", name, ContextEntry)?.entry;
  }

  cluster(name: string | undefined): ClusterEntry {
    const { file = ".", entry = ClusterEntry.parse({}) } = this.find("cluster", name, ClusterEntry) ?? {};
    return { ...entry, "certificate-authority": beside(file, entry["certificate-authority"]) };
  }

  /** A user that no file defines has no credentials. */
  user(name: string | undefined): UserEntry {
    const { file = ".", entry = UserEntry.parse({}) } = this.find("user", name, UserEntry) ?? {};
    const { exec } = entry;
    const isPath = exec && (exec.command.includes("/") || exec.command.includes(sep));
    return {
      ...entry,
      "client-certificate": beside(file, entry["client-certificate"]),
      "client-key": beside(file, entry["client-key"]),
      tokenFile: beside(file, entry.tokenFile),
      exec: isPath ? { ...exec, command: resolve(dirname(file), exec.command) } : exec,
    };
  }

  /** Writes settings of a user's `auth-provider` to the file that defines the user, under kubectl's lock. */
  saveProvider(name: string | undefined, settings: Record<string, string>): void {
    const file = this.find("user", name, UserEntry)?.file;
    if (!file) return;
    writeFileSync(`${file}.lock`, "", { flag: "wx" });
    try {
      const text = textOf(readFileSync(file));
      const document = parseDocument(text, YAML);
      const index = KubeconfigFile.parse(document.toJS()).users.findIndex((user) => user.name === name);
      if (index < 0) return;
      for (const [key, value] of Object.entries(settings)) {
        document.setIn(["users", index, "user", "auth-provider", "config", key], value);
      }
      const isJson = text.trimStart().startsWith("{");
      const changed = isJson ? `${JSON.stringify(document, null, 2)}\n` : document.toString({ lineWidth: 0 });
      // In place, which keeps its owner, its mode and any link to it.
      writeFileSync(file, changed);
    } finally {
      rmSync(`${file}.lock`, { force: true });
    }
  }

  private find<Entry>(kind: "context" | "cluster" | "user", name: string | undefined, schema: z.ZodType<Entry>) {
    for (const { file, content } of this.parts) {
      const named = content[`${kind}s`].find((each) => each.name === name);
      if (!named) continue;
      const { data: entry, error } = schema.safeParse(named[kind] ?? {});
      if (!error) return { file, entry };
      throw unusable(file, `the ${kind} "${name}" has no valid ${error.issues[0]?.path.join(".") || "settings"}`);
    }
    return undefined;
  }
}

export function unusable(file: string, reason: string): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", `Cannot use ${file}: ${reason}.`, {
    hint: "Pass a kubeconfig that kubectl accepts.",
  });
}

const beside = (file: string, path: string | undefined) => path && resolve(dirname(file), path);

function readFile(file: string): z.infer<typeof KubeconfigFile> {
  try {
    return KubeconfigFile.parse(parse(textOf(readFileSync(file)), YAML) ?? {});
  } catch (cause) {
    // A parser's message may go on to quote the file, which holds credentials.
    const [reason = ""] = cause instanceof z.ZodError ? ["it is not a kubeconfig"] : messageOf(cause).split("\n");
    throw unusable(file, reason);
  }
}

/** PowerShell's `>` writes UTF-16, which kubectl reads. */
function textOf(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}
