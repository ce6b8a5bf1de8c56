import { PodbreakError } from "../../errors.js";
import { type Effect, exceeds } from "./effects.js";
import type { Policy, Rule } from "./policy.js";

/** A call, as far as a policy cares. */
export interface PolicyRequest {
  tool: string;
  effect: Effect;
  /** The argument that gave it that effect, if one did. */
  raisedBy?: string;
  optIn?: boolean;
}

/** Asks a person. `question` names the call and the policy's reason. */
export type Approver = (question: string) => Promise<boolean>;

/** Applies one policy to every client's calls, and keeps the count for its rate limits. */
export class Gate {
  /** When each limited rule let a call through, by the rule's place in the policy. */
  private readonly passed = new Map<string, number[]>();

  constructor(
    readonly policy: Policy,
    private readonly now = () => performance.now() / 1000,
  ) {}

  /** Why such a call is never allowed, if it is not. */
  refusal(request: PolicyRequest): PodbreakError | undefined {
    const { tool, effect, raisedBy, optIn } = request;
    const subject = raisedBy ? `debugpy_${tool} with ${raisedBy}` : `debugpy_${tool}`;
    const hint = raisedBy ? `Leave out ${raisedBy}.` : undefined;
    if (exceeds(effect, this.policy.allow)) {
      return denied(`${subject} has the effect ${effect}, and this server allows only ${this.policy.allow}.`, hint);
    }
    if (optIn && !this.policy.tools[tool]) return denied(`${subject} is off unless a policy allows it by name.`);
    const [place, rule] = this.rulesOf(request).find(([, { action }]) => action === "deny") ?? [];
    return rule && denied(sentences(`The policy denies ${subject}.`, rule.reason), place === effect ? hint : undefined);
  }

  /** Whether such a call needs no approval and has no rate limit. */
  isFree(request: PolicyRequest): boolean {
    return (
      !this.refusal(request) && this.rulesOf(request).every(([, rule]) => rule.action === "allow" && !rule.rate_limit)
    );
  }

  /**
   * Throws unless the call may go ahead. `settled` holds the rules that it has passed already, so that an operation
   * which runs another is counted and approved once by each rule.
   */
  async pass(request: PolicyRequest, settled: Set<string>, approver: Approver | undefined): Promise<void> {
    const refusal = this.refusal(request);
    if (refusal) throw refusal;
    const rules = this.rulesOf(request).filter(([place]) => !settled.has(place));
    const name = `debugpy_${request.tool}`;
    this.requireRoom(name, rules);

    const asking = rules.flatMap(([, rule]) => (rule.action === "approve" ? [rule] : []));
    if (asking.length > 0) {
      const reasons = asking.map(({ reason }) => reason);
      if (!approver) {
        const message = sentences(`${name} needs a person's approval, and this client cannot ask for it.`, ...reasons);
        throw denied(message, "Use a client that supports MCP elicitation.");
      }
      if (!(await approver(sentences(`Allow ${name}?`, ...reasons)))) {
        throw denied(sentences(`${name} was not approved.`, ...reasons), "Do not try again unless the user asks.");
      }
      this.requireRoom(name, rules); // other calls may have passed meanwhile
    }
    for (const [place, { rate_limit }] of rules) {
      settled.add(place);
      if (rate_limit) this.passed.set(place, [...(this.passed.get(place) ?? []), this.now()].slice(-rate_limit.calls));
    }
  }

  private rulesOf({ tool, effect }: PolicyRequest): [place: string, rule: Rule][] {
    const { tools, effects, default: fallback } = this.policy;
    const ofEffect = effects[effect];
    const ofTool: [string, Rule] = [`debugpy_${tool}`, tools[tool] ?? fallback];
    return ofEffect ? [ofTool, [effect, ofEffect]] : [ofTool];
  }

  private requireRoom(name: string, rules: [string, Rule][]): void {
    for (const [place, { rate_limit: limit, reason }] of rules) {
      const oldest = limit && this.passed.get(place)?.at(-limit.calls);
      const wait = limit && oldest !== undefined ? Math.ceil(oldest + limit.seconds - this.now()) : 0;
      if (!limit || wait <= 0) continue;
      const message = `${name} is over the policy's limit of ${limit.calls} in ${limit.seconds} s.`;
      throw new PodbreakError("RATE_LIMITED", sentences(message, reason), {
        hint: `Try again in ${wait} s.`,
        details: { retry_after_s: wait },
      });
    }
  }
}

function denied(message: string, hint = "Only whoever runs this server can change that."): PodbreakError {
  return new PodbreakError("POLICY_DENIED", message, { hint });
}

function sentences(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
