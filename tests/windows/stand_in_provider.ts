/**
 * A plugin that does as a real one does on Windows, for which conda-forge has none: it listens on a loopback
 * port, and serves only the client whose certificate it was started with. Each `widget_thing` is a file.
 */
import { X509Certificate } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { decode, encode } from "@msgpack/msgpack";
import { createCredentials } from "../../src/platform/certificates.ts";
import { CALLS } from "../../src/providers/plugin/messages.ts";
import { encodeMessage } from "../../src/providers/plugin/protobuf.ts";
import { answerCall, answering } from "../support/grpc_server.ts";

const ATTRIBUTE = { name: [1, "string"], type: [2, "bytes"], required: [4, "bool"] };
const SCHEMA = { block: [2, { attributes: [2, ATTRIBUTE, "repeated"] }] };
const SCHEMAS = { managed: [2, { name: [1, "string"], schema: [2, SCHEMA] }, "repeated"] };

const NAME = { name: "name", type: Buffer.from('"string"'), required: true };
const METHODS = {
  GetProviderSchema: () =>
    encodeMessage(SCHEMAS, {
      managed: [{ name: "widget_thing", schema: { block: { attributes: [NAME] } } }],
    }),
  UpgradeResourceState: answering(CALLS.upgrade, ({ raw }) => ({
    value: { msgpack: encode(JSON.parse(new TextDecoder().decode(raw.json))) },
  })),
  ReadResource: answering(CALLS.read, ({ value }) => ({ value })),
  PlanResourceChange: answering(CALLS.plan, ({ proposed }) => ({ value: proposed })),
  ApplyResourceChange: answering(CALLS.apply, async ({ value }) => {
    const { name } = decode(value.msgpack);
    writeFileSync(`${name}.thing`, "");
    if (existsSync(`${name}.hangs`)) await new Promise(() => {});
    return { value };
  }),
};

// Windows cannot remove a folder that a process runs in, so the test waits for this lock to end.
globalThis.alive = Deno.openSync("provider.alive", { write: true, create: true });
globalThis.alive.lockSync(false);

const client = new X509Certificate(Deno.env.get("PLUGIN_CLIENT_CERT"));
const own = await createCredentials();
const server = createSecureServer({
  ...own,
  requestCert: true,
  ca: client.toString(),
  rejectUnauthorized: false,
});
server.on("stream", (stream, headers) => {
  if (!client.raw.equals(stream.session.socket.getPeerCertificate().raw)) Deno.exit(3);
  answerCall(METHODS, stream, headers);
});
server.on("session", (session) => session.on("close", () => Deno.exit()));
server.listen(0, "127.0.0.1", () => {
  const certificate = new X509Certificate(own.cert).raw.toString("base64").replaceAll("=", "");
  console.log(`1|6|tcp|127.0.0.1:${server.address().port}|grpc|${certificate}`);
});
