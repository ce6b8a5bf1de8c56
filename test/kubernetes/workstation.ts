import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { linesOf, run } from "../support/command.js";
import { suiteFolder } from "../support/folders.js";

const V1 = "client.authentication.k8s.io/v1";

/** A folder for what a user has on their machine: kubeconfigs, certificates and credential plugins. */
export function workstation() {
  const folder = suiteFolder();

  function file(content: string | Buffer, name: string = randomUUID()): string {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  }

  function kubeconfig(
    cluster,
    user = {},
    { name = "test", namespace = undefined, current = name, path = undefined } = {},
  ) {
    const contexts = [{ name, context: { cluster: name, user: name, namespace } }];
    const entries = { clusters: [{ name, cluster }], users: [{ name, user }], contexts };
    return file(JSON.stringify({ apiVersion: "v1", kind: "Config", ...entries, "current-context": current }), path);
  }

  /** Self-signed unless a signer is given. It may sign others. */
  async function certificate(subject: string, { names = "IP:127.0.0.1", signer = undefined } = {}) {
    const [cert, key] = [file(""), file("")];
    await run([
      ..."openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" "),
      ...["-subj", subject, "-addext", `subjectAltName=${names}`, "-out", cert, "-keyout", key],
      ...(signer ? ["-CA", signer.cert, "-CAkey", signer.key] : []),
    ]);
    return { cert, key, pem: { cert: readFileSync(cert, "utf8"), key: readFileSync(key, "utf8") } };
  }

  /** A plugin that runs the shell text, and then prints the status that was last given to it. */
  function plugin(status: object, { script = "", ...settings }: Record<string, unknown> = {}) {
    const name = `bin/${randomUUID()}`;
    const give = (next: object) =>
      file(
        JSON.stringify({ apiVersion: settings.apiVersion ?? V1, kind: "ExecCredential", status: next }),
        `${name}.json`,
      );
    give(status);
    const command = file(
      `#!/bin/sh\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >>"$0.runs"\n${script}\ncat "$0.json"\n`,
      name,
    );
    return {
      exec: { apiVersion: V1, command, interactiveMode: "IfAvailable", ...settings },
      relative: `./${name}`,
      give,
      /** The `KUBERNETES_EXEC_INFO` of each run. */
      runs: () =>
        (existsSync(`${command}.runs`) ? linesOf(readFileSync(`${command}.runs`, "utf8")) : []).map((line) =>
          JSON.parse(line),
        ),
    };
  }

  /** kubectl as this user would run it. With no path, it goes by `KUBECONFIG`. */
  const kubectl = (path: string | undefined, ...args: string[]) =>
    run(["kubectl", ...(path ? ["--kubeconfig", path] : []), "--cache-dir", join(folder, "cache"), ...args]);

  return { folder, file, kubeconfig, certificate, plugin, kubectl };
}
