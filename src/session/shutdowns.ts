import * as z from "zod";
import { messageOf } from "../errors.js";
import type { Member } from "./member.js";

/**
 * Lets a worker's threads go once its container is being stopped. An agent notices a SIGTERM of its own, but some
 * servers send their workers none, and only wait for them.
 */
export function drainWhenStopping(member: Member, note: (text: string) => void): void {
  const { agent } = member;
  const instance = member.inspection?.instance;
  if (!instance?.whenStopping || member.hasOwnOutput) return;
  const left = new AbortController();
  agent.once("close", () => left.abort());

  let isWatching = false;
  agent.on("event", ({ event }) => {
    if (event !== "stopped" || isWatching) return;
    isWatching = true;
    instance
      .whenStopping?.(left.signal)
      .then(() => agent.call("drain", {}, z.null()))
      .catch((error) => {
        isWatching = false;
        if (agent.isOpen) note(`podbreak cannot tell whether ${instance.name} is being stopped: ${messageOf(error)}`);
      });
  });
}
