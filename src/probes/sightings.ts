import type { Sighting } from "../agent/request-protocol.js";
import { mention } from "../hints.js";

const RECORD = `${mention.operation("record", "status")} shows all that such a request does.`;
const AS_OF_THE_END = "The variables are as the exception left them.";

/** How a failing or slow request was seen, and so how far its capture can be trusted. */
export const SIGHTINGS: Record<Sighting, string> = {
  escaped: `The exception was not caught before it left the application. ${AS_OF_THE_END}`,
  handled: `The exception was being handled when the response was built. ${AS_OF_THE_END}`,
  logged: `The request logged this exception, which may not be why it failed. ${RECORD}`,
  raised: `The request raised and caught this exception, which may not be why it failed. ${RECORD}`,
  built: `No exception was seen, so this is where a response with that status was built. ${RECORD}`,
  answered: `No exception was seen, so this is where the server was given the status. ${RECORD}`,
  slow: `This is where the request was as it became slow. ${mention.operation("record", "slower_than_s")} shows where all its time goes.`,
};
