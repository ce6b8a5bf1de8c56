import { appImage } from "../support/services/container.js";
import { sample } from "./launching.js";

export const SERVICE = sample("service");
export const GUNICORN = ["python", "-m", "gunicorn", "app:application", "--bind", "127.0.0.1:8000"];

/** Its own command crashes at start-up, behind a shell script, and needs the image's PYTHONPATH to get that far. */
export function crashingImage(): Promise<string> {
  return appImage({
    app: { folder: SERVICE, command: [], workers: 0 },
    dockerfile: ["ENV PYTHONPATH=/app/lib", 'ENTRYPOINT ["sh", "entry.sh"]', `CMD ${JSON.stringify(GUNICORN)}`],
  });
}
