import { expect, it } from "vitest";
import { entryPointOf } from "../../src/plan/code/entry-point.js";

it.each([
  ["gunicorn -c conf.py -b localhost:8000 -k uvicorn.workers.UvicornWorker shop.main:create_app()", "shop.main"],
  ["gunicorn config.wsgi", "config.wsgi"],
  ["python -m celery -A shop.jobs worker", "shop.jobs"],
  ["uwsgi --module=shop.wsgi:application", "shop.wsgi"],
  ["python -u -m shop", "shop"],
  ["python ./bin/run.py", "bin.run"],
])("finds the entry point of %s", (command, module) => {
  expect(entryPointOf(command.split(" ")).module).toBe(module);
  expect(entryPointOf(["sh", "-c", `exec ${command}`]).module).toBe(module);
});
