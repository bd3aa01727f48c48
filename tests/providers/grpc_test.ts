import assert from "node:assert/strict";
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { openChannel } from "../../src/providers/plugin/grpc.ts";

function respond(stream, trailers) {
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers));
  return stream;
}

/**
 * A channel to a gRPC server, which by default answers each request with itself. `writes` has the size of each
 * plain write.
 */
async function serverChannel(serve = (stream) => stream.pipe(respond(stream, { "grpc-status": "0" }))) {
  const server = http2.createServer().on("stream", serve);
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
    call: (path) => channel.call(path, new Uint8Array()),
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
  await using channel = await serverChannel();
  await channel.echo(new Uint8Array());
  const requests = Array.from({ length: 10 }, (_, index) => new Uint8Array(1000).fill(index));
  assert.deepEqual(await Promise.all(requests.map(channel.echo)), requests);
  assert.ok(Math.max(...channel.writes) > 10 * 1000, `the writes had ${channel.writes} bytes`);
});

Deno.test("requests of any size come back whole, side by side", async () => {
  await using channel = await serverChannel();
  const requests = [0, 1, 4091, 16_384, 3_000_000].map((length) =>
    Uint8Array.from({ length }, (_, index) => index * 31 + length)
  );
  assert.deepEqual(await Promise.all(requests.map(channel.echo)), requests);
});

Deno.test("a request has the headers that gRPC requires", async () => {
  let received;
  await using channel = await serverChannel((stream, headers) => {
    received = Object.fromEntries(Object.entries(headers));
    stream.resume().respond({ "grpc-status": "12" }, { endStream: true });
  });
  await channel.call("/test.Service/Method");
  assert.deepEqual(received, {
    ":method": "POST",
    ":scheme": "http",
    ":authority": "localhost",
    ":path": "/test.Service/Method",
    "content-type": "application/grpc",
    te: "trailers",
  });
});

Deno.test("only a whole message with the status 0 is a success", async () => {
  const message = Uint8Array.of(0, 0, 0, 0, 2, 7, 8);
  const failure = { "grpc-status": "13", "grpc-message": "caf%C3%A9" };
  const answers = {
    "/error-in-headers": (stream) => stream.respond(failure, { endStream: true }),
    "/error-after-message": (stream) => respond(stream, failure).end(message),
    "/half-a-message": (stream) => respond(stream, { "grpc-status": "0" }).end(message.subarray(0, 6)),
    "/no-status": (stream) => stream.end(message),
  };
  await using channel = await serverChannel((stream, headers) => answers[headers[":path"]](stream.resume()));
  for (const path of ["/error-in-headers", "/error-after-message"]) {
    assert.deepEqual(await channel.call(path), { kind: "status", status: 13, text: "café" }, path);
  }
  for (const path of ["/half-a-message", "/no-status"]) {
    assert.equal((await channel.call(path)).kind, "lost", path);
  }
});
