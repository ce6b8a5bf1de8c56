import { join } from "node:path";
import { fixture, markIn } from "../support/service.js";

/** What every secret of the careless service contains. */
export const MARKER = "S3CRET";

const folder = fixture("secrets");
export const ROUTES = join(folder, "routes.py");
export const at = (mark: string) => ({ file: "routes.py", line: markIn(ROUTES, mark).line });

/** Options for a service with secrets in its source, locals, environment, arguments and log. */
export const CARELESS = {
  app: { folder, command: ["python", "routes.py", "{host}", "{port}"], workers: 1 },
  args: ["--api-key", `argument-${MARKER}`, `--broker=amqp://ann:option-${MARKER}@mq`],
  env: {
    DB_PASSWORD: `environment-${MARKER}`,
    GUNICORN_CMD_ARGS: `--statsd-token=flag-${MARKER}`,
    PYTHON_TOKEN: MARKER,
  },
};
