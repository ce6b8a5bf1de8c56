import { resolve } from "node:path";
import * as z from "zod";
import type { Effect } from "../../guard/policy/effects.js";
import type { Approver, Gate } from "../../guard/policy/gate.js";
import { admitSource } from "../../guard/policy/sources.js";
import { admitCluster, admitTarget, namesCluster } from "../../guard/policy/targets.js";
import type { Scope } from "../../runtime/runtimes.js";
import { Mapping, scopeOf } from "../fields/target.js";
import { requestOf } from "./effects.js";
import type { Call, Operation } from "./operation.js";

const Mappings = z.array(Mapping).default([]);

/** What the policy has allowed one call so far, over all the operations that it runs. */
export class Clearance {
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
    const request = requestOf(operation, input);
    this.effect ??= request.effect;
    const refusal = this.gate.refusal(request);
    if (refusal) throw refusal;

    const scope: Scope = { ...scopeOf(input, call), allNamespaces: input.all_namespaces === true };
    if (typeof input.container === "string") {
      await admitTarget(this.gate.policy, input.container, scope, call.signal);
    } else if (isListing(operation) && (namesCluster(scope) || input.kind === "pods")) {
      await admitCluster(this.gate.policy, scope);
    }
    const mapped = Mappings.parse(input.path_mappings).map(({ local_root }) => resolve(scope.folder, local_root));
    for (const folder of [scope.folder, ...mapped]) await admitSource(this.gate.policy, folder, call.settings.source);

    const { approver } = this;
    const recording = approver && (async (question: string) => (this.approved = await approver(question)));
    await this.gate.pass(request, this.settled, recording);
  }

  admit(target: string, call: Call): Promise<void> {
    return admitTarget(this.gate.policy, target, scopeOf({}, call), call.signal);
  }
}

function isListing({ input }: Operation): boolean {
  return "namespace" in input.shape && !("container" in input.shape);
}
