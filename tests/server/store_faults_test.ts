import assert from "node:assert/strict";
import { openStore } from "../../src/server/store.ts";
import { s3Error } from "../backends/s3_store.ts";
import { type ProxiedRequest, startFaultProxy, startTcpProxy, testWithTools } from "../support/mod.ts";
import { bytesOf, textOf } from "../support/store.ts";
import { contentOf, keysIn, storeMaker } from "./stores.ts";

const freshStore = storeMaker();
const timing = { retryDelayMs: 5 };
const hex = (text: string) => Buffer.from(text).toString("hex");
const isPut = ({ method }: ProxiedRequest) => method === "PUT";

testWithTools(
  "postgres: a small pool outlives dropped sessions, and a lost reply is told apart",
  async () => {
    const { spec, env } = await freshStore("postgres");
    const { port, sql } = await freshStore.postgres();
    await using proxy = await startTcpProxy(port);
    const proxied = spec.replace(`@127.0.0.1:${port}`, `:hunter2@127.0.0.1:${proxy.port}`);
    await using store = await openStore(proxied, { env, timing });
    await Promise.all(Array.from({ length: 40 }, (_, at) => store.put(`k/${at}`, bytesOf("x"), null)));
    const ended = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity";
    assert.equal(await sql(`${ended} WHERE application_name = 'holdfast'`), "8");
    assert.equal((await store.list("k/")).length, 40);

    const lost = proxy.loseReplyTo(hex("first bytes"));
    const tag = await store.put("a", bytesOf("first bytes"), null);
    await lost;
    assert.deepEqual(await contentOf(store, "a"), { bytes: bytesOf("first bytes"), tag });

    await using other = await openStore(spec, { env });
    void proxy.loseReplyTo(hex("second bytes")).then(() =>
      proxy.before("UPDATE", async () => await other.put("a", bytesOf("third"), (await other.get("a"))!.tag))
    );
    await assert.rejects(store.put("a", bytesOf("second bytes"), tag!), /reply to a write of a .* was lost/);

    proxy.down();
    await assert.rejects(
      store.get("a"),
      ({ message }) => /reading a in/.test(message) && !/hunter2/.test(message),
    );
    proxy.up();
    assert.equal(textOf((await store.get("a"))!.bytes), "third");
  },
);

testWithTools("postgres: a role needs only the table's rows, and a newer store is refused", async () => {
  const { spec, env } = await freshStore("postgres");
  const { sql } = await freshStore.postgres();
  const schema = new URL(spec).searchParams.get("search_path");
  await (await openStore(spec, { env }))[Symbol.asyncDispose]();
  await sql(`CREATE ROLE narrow LOGIN; GRANT USAGE ON SCHEMA ${schema} TO narrow;
    GRANT SELECT, INSERT, UPDATE, DELETE ON ${schema}.holdfast_store TO narrow`);
  await using store = await openStore(spec.replace("//postgres@", "//narrow@"), { env });
  assert.ok(await store.put("a", bytesOf("two"), (await store.put("a", bytesOf("one"), null))!));
  await store.delete(["a"]);
  await sql(`UPDATE ${schema}.holdfast_store SET bytes = '{"version":2}'`);
  await assert.rejects(openStore(spec, { env }), /format version 2/);
});

testWithTools("s3: lost replies, conflicts, pages, encryption, and buckets that are refused", async () => {
  const { spec, env } = await freshStore("s3");
  await using proxy = await startFaultProxy(env.AWS_ENDPOINT_URL!);
  const proxied = `${spec}?endpoint=${proxy.url}&use_path_style=true&region=eu-west-1&kms_key_id=the-key`;
  await using store = await openStore(proxied, { env, timing });
  await using other = await openStore(spec, { env });
  const overwrite = async (text: string) => await other.put("a", bytesOf(text), (await other.get("a"))!.tag);

  const lost = proxy.once(isPut, { kind: "lose-reply" });
  const first = await store.put("a", bytesOf("one"), null);
  assert.deepEqual(await contentOf(other, "a"), { bytes: bytesOf("one"), tag: first });
  const { headers } = await lost;
  assert.equal(headers["x-amz-server-side-encryption-aws-kms-key-id"], "the-key");
  assert.match(headers.authorization!, /eu-west-1/);

  void proxy.once(isPut, { kind: "lose-reply", after: () => overwrite("three") });
  await assert.rejects(store.put("a", bytesOf("two"), first!), /reply to a write of .* was lost/);

  const conflict = s3Error(409, "ConditionalRequestConflict");
  void proxy.once(isPut, conflict);
  const fourth = await store.put("a", bytesOf("four"), (await store.get("a"))!.tag);
  assert.ok(fourth, "a 409 says nothing about the condition");
  proxy.rule = async (request) => isPut(request) ? (await overwrite("rival"), conflict) : undefined;
  assert.equal(await store.put("a", bytesOf("five"), fourth), undefined, "nor does it leave a doubt");

  const prefix = spec.split("/").pop();
  const page = `<ListBucketResult><IsTruncated>true</IsTruncated>
    <NextContinuationToken>more</NextContinuationToken>
    <Contents><Key>${prefix}/p/1</Key></Contents></ListBucketResult>`;
  const last = page.replace("true", "false").replace("p/1", "p/2");
  proxy.rule = ({ path }) => ({ kind: "answer", status: 200, body: path.includes("=more") ? last : page });
  assert.deepEqual(await keysIn(store, "p/"), ["p/1", "p/2"]);

  for (const header of ["if-none-match", "if-match"]) {
    proxy.rule = ({ headers }) => header in headers ? { kind: "answer", status: 200 } : undefined;
    await assert.rejects(openStore(proxied, { env }), new RegExp(`ignores ${header}`, "i"));
  }
  await assert.rejects(openStore("s3://states", { env }), /and no holdfast-store.json/);
  await assert.rejects(openStore("s3://missing/a", { env }), /NoSuchBucket/);
});
