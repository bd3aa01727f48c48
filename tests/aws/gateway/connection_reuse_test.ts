import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:tls";
import { listen } from "../../../src/aws/gateway/proxy_server.ts";
import { waitFor } from "../../support/mod.ts";
import { connectThrough } from "./gateway_scene.ts";

const EC2 = "ec2.us-east-1.amazonaws.com";

Deno.test("one TLS connection to the gateway carries many calls", async () => {
  await using server = await listen();
  const proxy = server.add({
    intercepts: () => true,
    answer: ({ target }) => Promise.resolve({ status: 200, headers: {}, body: Buffer.from(target) }),
  });
  const { socket } = await connectThrough(new URL(proxy), `${EC2}:443`);
  const secure = connect({ socket, ca: server.authority, host: EC2, servername: EC2 });
  await once(secure, "secureConnect");
  let received = "";
  secure.on("data", (bytes) => received += bytes).on("error", () => {});
  for (const path of ["/first", "/second", "/third"]) {
    secure.write(`GET ${path} HTTP/1.1\r\nhost: ${EC2}\r\n\r\n`);
    await waitFor(() => received.includes(path) || secure.destroyed);
    assert.ok(received.includes(path), `the connection was closed before ${path}`);
  }
  secure.destroy();
});
