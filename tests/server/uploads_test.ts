import assert from "node:assert/strict";
import { waitFor } from "../support/mod.ts";
import { bytesOf, stateBytes, textOf } from "../support/store.ts";
import { lockOf, serve } from "./service_scene.ts";

/** Begins a POST that announces `announced` bytes, and sends `sent` of them. */
async function upload(server, announced: number, sent: number) {
  const connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(server.url).port) });
  const writer = connection.writable.getWriter();
  const send = (text: string) => writer.write(bytesOf(text));
  await send(`POST /state/x HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ${announced}\r\n\r\n`);
  await send(" ".repeat(sent));
  const status = async () =>
    Number(textOf((await connection.readable.getReader().read()).value)!.split(" ")[1]);
  return { send, status, [Symbol.dispose]: () => connection[Symbol.dispose]() };
}

const largeState = (serial: number) => stateBytes({ a: "x".repeat(600_000) }, serial);

Deno.test("only the bytes that arrive count against the total, and a dropped upload gives them back", async () => {
  await using s = serve({ maxBodyMb: 1, maxUploadsMb: 1 });
  using stalled = new DisposableStack();
  for (let count = 0; count < 5; count++) stalled.use(await upload(s, 1_000_000, 1));
  assert.equal(await s.status("POST", "", largeState(1)), 200);

  stalled.use(await upload(s, 1_048_576, 1_048_575));
  stalled.dispose();
  await waitFor(() => s.log.filter((line) => /x 400 .*client left/.test(line)).length === 6);
  assert.equal(await s.status("POST", "", largeState(2)), 200);
  assert.doesNotMatch(s.log.join("\n"), / 500 /);
});

Deno.test("a body counts against the total before it is whole", async () => {
  await using s = serve({ maxBodyMb: 1, maxUploadsMb: 1 });
  // Only their last bytes pass the total, so both are sent in full. Either may be the one that is refused.
  using _first = await upload(s, 1_000_000, 524_289);
  using _second = await upload(s, 1_000_000, 524_288);
  await waitFor(() => s.log.some((line) => /x 503 .*-max-uploads-mb/.test(line)));
});

Deno.test("an upload counts until it is answered, and meanwhile only a large one is refused", async () => {
  await using s = serve({ maxBodyMb: 1, maxUploadsMb: 1 });
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  s.hooks.before = () => {
    s.hooks.before = () => {};
    arrived.resolve();
    return released.promise;
  };
  const held = s.status("POST", `${s.url}/state/x`, largeState(1));
  try {
    await arrived.promise;
    const { status, text, headers } = await s.send("POST", "", largeState(1));
    assert.deepEqual([status, /-max-uploads-mb/.test(text), headers.has("retry-after")], [503, true, true]);
    assert.equal(await s.status("LOCK", "", lockOf("a")), 200);
  } finally {
    released.resolve();
  }
  assert.deepEqual([await held, await s.status("POST", "?ID=a", largeState(1))], [200, 200]);
});

Deno.test("an upload that stalls or trickles misses its deadline, and one too large is refused unread", async () => {
  await using s = serve({ maxBodyMb: 1, uploadGraceMs: 300 });
  using stalled = await upload(s, 1_000_000, 900_000);
  using trickling = await upload(s, 1_000_000, 1);
  using huge = await upload(s, 2_000_000, 1);
  const timer = setInterval(() => trickling.send(" ").catch(() => {}), 20);
  const statuses = await Promise.all([stalled, trickling, huge].map(({ status }) => status()));
  clearInterval(timer);
  assert.deepEqual(statuses, [408, 408, 413]);
});

Deno.test("a total below the largest body is refused at the start", () => {
  assert.throws(() => serve({ maxBodyMb: 2, maxUploadsMb: 1 }), /at least -max-body-mb/);
});
