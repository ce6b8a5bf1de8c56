import { resolve } from "node:path";
import { runtimeToList } from "../runtime/runtimes.js";
import { policyRequestOf } from "./call-effect.js";
import { scopeOf } from "./fields/target.js";
import type { Call, Operation } from "./operation.js";
import type { Effect } from "./policy/effects.js";
import type { Approver, Gate } from "./policy/gate.js";
import { admitSource } from "./policy/sources.js";
import { admitCluster, admitName, admitTarget } from "./policy/targets.js";
import { tagsIn, textsTagged } from "./tags.js";

/** What the policy has allowed one call so far, over all the operations that it runs. */
export class Authorization {
  /** The effect of the operation that was called, with its arguments. */
  effect: Effect | undefined;
  approved: boolean | undefined;
  private readonly settled = new Set<string>();

  constructor(
    private readonly gate: Gate,
    private readonly approver: Approver | undefined,
  ) {}

  /** Nobody is asked to approve a call that would be refused anyway. */
  async authorize(operation: Operation, input: Record<string, unknown>, call: Call): Promise<void> {
    const request = policyRequestOf(operation, input);
    this.effect ??= request.effect;
    const refusal = this.gate.refusal(request);
    if (refusal) throw refusal;

    const { policy } = this.gate;
    const scope = scopeOf(input, call);
    const tags = tagsIn(operation.input);
    for (const text of textsTagged("target", operation.input, input)) {
      await admitTarget(policy, call.target(text, scope), call.signal);
    }
    if (tags.includes("scope") && !tags.includes("target")) {
      await admitCluster(policy, async () => runtimeToList(scope).cluster?.(scope));
    }
    const paths = textsTagged("local_path", operation.input, input).map((path) => resolve(scope.folder, path));
    for (const path of [scope.folder, ...paths]) await admitSource(policy, path, call.settings.source);

    const { approver } = this;
    const ask = approver && (async (question: string) => (this.approved = await approver(question)));
    await this.gate.pass(request, this.settled, ask);
  }

  admit(name: string): void {
    admitName(this.gate.policy, name);
  }
}
