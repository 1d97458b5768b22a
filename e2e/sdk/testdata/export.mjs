// Makes three tool spans with the OpenTelemetry SDK: a read, and merges of pull requests 12 and 13.
import { createRequire } from "node:module";
import process from "node:process";

const [tools, encoding] = process.argv.slice(2);
const require = createRequire(`${tools}/`);
const { BasicTracerProvider, BatchSpanProcessor } = require("@opentelemetry/sdk-trace-base");
const { OTLPTraceExporter } = require(`@opentelemetry/exporter-trace-otlp-${encoding}`);

const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
const tracer = provider.getTracer("test");
tracer.startSpan("chat", { attributes: { "gen_ai.operation.name": "chat" } }).end();
for (const [tool, number] of [["github.get_pull_request", 12], ["github.merge_pull_request", 12], ["github.merge_pull_request", 13]]) {
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": tool,
    "gen_ai.tool.call.arguments": JSON.stringify({ owner: "acme", repo: "shop", pull_number: number }),
  };
  tracer.startSpan(`execute_tool ${tool}`, { attributes }).end();
}
await provider.forceFlush();
