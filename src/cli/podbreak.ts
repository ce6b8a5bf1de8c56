#!/usr/bin/env node
import { main } from "./main.js";

// A reader may leave early, as `head` does.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

process.exitCode = await main(process.argv.slice(2));
// A client library may keep a connection open. Leave as soon as all output is written.
process.stderr.write("", () => process.stdout.write("", () => process.exit()));
