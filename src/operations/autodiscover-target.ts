import * as z from "zod";
import { scopeFields, scopeOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { ContainerRow, containerRow } from "./list-containers.js";

export const autodiscoverTarget = operation({
  name: "autodiscover_target",
  description: "Finds the running Python service that fits the hints best.",
  effect: "read",
  input: z.strictObject({
    service_hint: string("text").optional(),
    image_hint: string("text").optional(),
    ...scopeFields,
  }),
  output: z.object({ candidates: z.array(ContainerRow), selected: ContainerRow.nullable() }),

  async run(input, call) {
    const [service, image] = [input.service_hint?.toLowerCase(), input.image_hint?.toLowerCase()];
    const running = (await call.list(scopeOf(input, call))).filter(({ status }) => /^(up|running)/i.test(status));
    const scored = running.map((listing) => {
      const [name, from] = [listing.name.toLowerCase(), listing.image.toLowerCase()];
      const isExact = service !== undefined && (name === service || listing.service?.toLowerCase() === service);
      const fits = (!service || name.includes(service) || from.includes(service)) && (!image || from.includes(image));
      return { listing, score: fits ? 1 + 2 * Number(isExact) + Number(listing.looksLikePython) : 0 };
    });
    const ranked = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
    const [best] = ranked;
    if (!best)
      call.note(
        running.length > 0 ? "Nothing fits the hints; every running container is listed." : "Nothing is running.",
      );
    const rivals = ranked.filter(
      ({ score, listing }) => score === best?.score && listing.target !== best.listing.target,
    );
    if (rivals.length > 0) call.note(`${rivals.length + 1} candidates fit equally well; the first was selected.`);
    return {
      candidates: (best ? ranked : scored).map(({ listing }) => containerRow(listing)),
      selected: best ? containerRow(best.listing) : null,
    };
  },
});
