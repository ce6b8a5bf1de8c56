import * as z from "zod";
import { hasCode } from "../../errors.js";
import { pollUntil } from "../polling.js";
import type { Api } from "./api.js";
import { type Pod, podRequest } from "./pod.js";

const POLL_MS = 1000;

const Metadata = z.object({ metadata: z.object({ uid: z.string(), deletionTimestamp: z.string().optional() }) });

/** The debugging Role grants no `watch`, so the pod's metadata is polled. */
export function whenStopping(api: Api, pod: Pod, signal: AbortSignal): Promise<void> {
  async function isDeleted(): Promise<boolean> {
    try {
      const { metadata } = await api.json({ ...podRequest(pod), metadataOnly: true }, Metadata, signal);
      // A StatefulSet gives the next pod the same name.
      return metadata.deletionTimestamp !== undefined || metadata.uid !== pod.metadata.uid;
    } catch (error) {
      if (hasCode(error, "TARGET_NOT_FOUND")) return true;
      throw error;
    }
  }
  return pollUntil(isDeleted, POLL_MS, signal);
}
