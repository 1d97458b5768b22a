// Checks each line of its input against a schema, with Ajv: validate.mjs NAME
import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

const folder = new URL("../schemas/", import.meta.url);
const schemas = readdirSync(folder).map((name) => JSON.parse(readFileSync(new URL(name, folder), "utf8")));
const ajv = new Ajv2020({ schemas, strict: true, allErrors: true, formats: { "date-time": (text) => !Number.isNaN(Date.parse(text)) } });
for (const line of readFileSync(0, "utf8").trimEnd().split("\n")) {
  if (!ajv.validate(`${process.argv[2]}.schema.json`, JSON.parse(line))) {
    console.error(`${ajv.errorsText()}\n${line}`);
    process.exitCode = 1;
  }
}
