import assert from "node:assert/strict";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { openChannel } from "../../src/providers/plugin/grpc.ts";

/** A channel to a gRPC server that answers each request with itself. `writes` has the size of each plain write. */
async function echoChannel() {
  const server = http2.createServer().on("stream", (stream) => {
    stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
    stream.pipe(stream);
  });
  server.on("sessionError", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = net.connect(server.address().port, "127.0.0.1");
  await once(socket, "connect");
  const writes = [];
  const write = socket._write.bind(socket);
  socket._write = (chunk, ...rest) => {
    writes.push(chunk.length);
    write(chunk, ...rest);
  };
  const channel = openChannel(socket);
  return {
    writes,
    async echo(request) {
      const answer = await channel.call("/test.Echo/Echo", request);
      assert.equal(answer.kind, "message");
      return new Uint8Array(answer.bytes);
    },
    async [Symbol.asyncDispose]() {
      channel.close();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

Deno.test("the frames of calls that start together reach the socket as one buffer", async () => {
  await using channel = await echoChannel();
  await channel.echo(new Uint8Array());
  const requests = Array.from({ length: 10 }, (_, index) => new Uint8Array(1000).fill(index));
  assert.deepEqual(await Promise.all(requests.map(channel.echo)), requests);
  assert.ok(Math.max(...channel.writes) > 10 * 1000, `the writes had ${channel.writes} bytes`);
});

Deno.test("requests of any size come back whole, side by side", async () => {
  await using channel = await echoChannel();
  const requests = [0, 1, 4091, 16_384, 3_000_000].map((length) =>
    Uint8Array.from({ length }, (_, index) => index * 31 + length)
  );
  assert.deepEqual(await Promise.all(requests.map(channel.echo)), requests);
});
