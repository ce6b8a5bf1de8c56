import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { ADDRESS_FORM, parseAddress, type TcpAddress } from "./address.js";
import type { Instance } from "./instance.js";
import type { ClusterNames, RuntimeClient, RuntimeIdentity, Scope } from "./runtime.js";
import { connectTo, RUNTIMES } from "./runtimes.js";

/** What the user named, tied to its runtime and scope. Making one contacts nothing. */
export interface Target {
  /** As the user wrote it. */
  readonly text: string;
  /** The same for all the ways to write it. */
  readonly spelling: string;
  /** Equal for two targets that were written the same in the same scope. */
  readonly key: string;
  /** Set if it is a listening debugpy, which has no instances. */
  readonly address?: TcpAddress;
  /** See `Runtime.instanceNames`. */
  readonly instanceNames?: (instance: Instance) => string[];
  cluster(): Promise<ClusterNames | undefined>;
  /** Its instances as they are now, running or not. */
  find(signal: AbortSignal): Promise<Instance[]>;
}

export function parseTarget(text: string, scope: Scope, onConnect?: (identity: RuntimeIdentity) => void): Target {
  const key = JSON.stringify([text, scope.context, scope.namespace, scope.container]);
  const address = parseAddress(text);
  if (address) {
    return { text, spelling: text, key, address, cluster: async () => undefined, find: () => noInstances(text) };
  }
  for (const runtime of RUNTIMES) {
    const parsed = runtime.parse(text, scope);
    if (parsed === undefined) continue;
    let client: Promise<RuntimeClient<unknown>> | undefined;
    return {
      text,
      spelling: runtime.spell(parsed),
      key,
      instanceNames: runtime.instanceNames?.(parsed),
      cluster: async () => runtime.cluster?.(scope),
      async find(signal) {
        client ??= connectTo(runtime, scope, onConnect);
        return (await client).resolve(parsed, signal);
      },
    };
  }
  const forms = RUNTIMES.flatMap((runtime) => runtime.forms.map(({ usage }) => usage));
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a target.`, {
    hint: `Use ${forms.join(", ")} or ${ADDRESS_FORM}. ${mention.operation("list_containers")} lists targets.`,
  });
}

async function noInstances(text: string): Promise<never> {
  throw new PodbreakError("INVALID_ARGUMENT", `${text} is a debugpy's address, which can only be attached to.`, {
    hint: "For logs, processes, snapshots or stacks, name its container, pod or process.",
  });
}
