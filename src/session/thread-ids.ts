import { PodbreakError } from "../errors.js";
import type { Member } from "./member.js";

/** Small thread ids that are unique across a session's processes. */
export class ThreadIds {
  private readonly threads = new Map<number, { member: Member; native: number }>();
  private readonly byMember = new Map<Member, Map<number, number>>();
  private last = 0;

  of(member: Member, native: number): number {
    const known = this.byMember.get(member) ?? new Map<number, number>();
    const id = known.get(native) ?? ++this.last;
    this.byMember.set(member, known.set(native, id));
    this.threads.set(id, { member, native });
    return id;
  }

  find(id: number): { member: Member; native: number } {
    const thread = this.threads.get(id);
    if (thread) return thread;
    throw new PodbreakError("INVALID_ARGUMENT", `The session has no thread ${id}.`, {
      hint: "debugpy_threads lists them.",
    });
  }

  /** Returns the ids that the member had. */
  forget(member: Member): number[] {
    const ids = [...(this.byMember.get(member)?.values() ?? [])];
    for (const id of ids) this.threads.delete(id);
    this.byMember.delete(member);
    return ids;
  }
}
