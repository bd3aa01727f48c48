import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { openWorkspaces } from "../../src/operations/backend/backend.ts";
import type { JsonObject } from "../../src/values/mod.ts";
import { makeCertificates } from "../support/certificates.ts";
import { type Fault, type FaultProxy, startMoto } from "../support/mod.ts";
import { bytesOf, openRequest, stateBytes, textOf } from "../support/store.ts";
import { LOCKFILE, putsSegment, s3Error, type Scene, sceneTests, sharedServer, TABLE } from "./s3_store.ts";

const test = sceneTests("s3", sharedServer(startMoto), { ...LOCKFILE, ...TABLE });
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const ROLE = "arn:aws:iam::123456789012:role/state";
const CUSTOMER_KEY = btoa("k".repeat(32));

const lastSigner = ({ requests }: FaultProxy) =>
  /Credential=([^/]+)/.exec(requests.at(-1)!.headers.authorization!)![1]!;
const profile = (name: string, id: string) =>
  `[${name}]\naws_access_key_id=${id}\naws_secret_access_key=secret\n`;
const stsCalls = ({ requests }: FaultProxy) =>
  requests.filter(({ body }) => body.includes("Action=")).map(({ body }) =>
    Object.fromEntries(new URLSearchParams(body))
  );

async function readWith(scene: Scene, settings: JsonObject, env = {}) {
  const { backend, proxy } = await scene.proxied(settings, { env });
  await backend.read();
  return proxy;
}

async function writeAll(scene: Scene, settings: JsonObject) {
  const { backend, proxy } = await scene.proxied(settings);
  await using writer = await backend.open(openRequest());
  await writer.startJournal(bytesOf("one\n"));
  await writer.writeState(stateBytes({}));
  await writer.archiveJournal("run", bytesOf("one\n"));
  await writer.read();
  return proxy.requests;
}

test("a bad setting is refused by name", async (scene) => {
  for (
    const [settings, expected, env] of [
      [{ key: "/state" }, /"key" is "\/state"/],
      [{ bucket: "" }, /"bucket" must not be empty/],
      [{ workspace_key_prefix: "a/" }, /"workspace_key_prefix"/],
      [{ region: "moon" }, /"moon".*skip_region_validation/],
      [{}, /"region" is not set/, { AWS_REGION: undefined }],
      [{ endpoint: scene.url }, /"endpoints.s3" and "endpoint" exclude/],
      [{ force_path_style: true }, /"use_path_style" and "force_path_style" exclude/],
      [{ access_key: "a" }, /"secret_key"/],
      [{ acl: "open" }, /"acl" is "open"/],
      [{ retry_mode: "eager" }, /"retry_mode"/],
      [{ max_retries: -1 }, /"max_retries" is -1/],
      [{ sse_customer_key: "short" }, /"sse_customer_key".*44/],
      [{ kms_key_id: "k", sse_customer_key: CUSTOMER_KEY }, /"kms_key_id" and "sse_customer_key"/],
      [{ assume_role: { role_arn: ROLE, duration: "5m" } }, /"assume_role.duration" is "5m"/],
      [{ assume_role: {} }, /"assume_role" needs "role_arn"/],
      [{ assume_role: { role_arn: ROLE }, role_arn: ROLE }, /"assume_role" and "role_arn"/],
      [{ assume_role_with_web_identity: { role_arn: ROLE } }, /"web_identity_token"/],
      [{ allowed_account_ids: ["1"] }, /123456789012, which is not in "allowed_account_ids"/],
      [{ forbidden_account_ids: ["123456789012"] }, /is in "forbidden_account_ids"/],
      [{ allowed_account_ids: ["1"], skip_requesting_account_id: true }, /cannot be checked/],
      [{ custom_ca_bundle: "none.pem" }, /"custom_ca_bundle".*cannot be read/],
      [{ profile: "nobody" }, /profile "nobody"/],
      [{}, /No valid credential sources/, NO_KEYS],
      [{ bucket: "absent" }, /NoSuchBucket.*Create the bucket/],
      [{ dynamodb_table: "absent" }, /Create the table/],
    ] as [JsonObject, RegExp, Record<string, undefined>?][]
  ) await assert.rejects(readWith(scene, settings, env), expected);
});

test("credentials come from the block, then the environment, then the shared files", async (scene) => {
  scene.folder.write({
    first: profile("default", "DEFAULT") + profile("ci", "OVERRIDDEN"),
    second: profile("ci", "CI"),
    config: `[profile role]\nrole_arn=${ROLE}\nsource_profile=ci\nregion=eu-west-1\n`,
  });
  const files = { shared_credentials_files: ["first", "second"], shared_config_files: ["config"] };
  for (
    const [settings, env, expected] of [
      [{ access_key: "BLOCK", secret_key: "s", profile: "ci" }, {}, /^BLOCK$/],
      [{ profile: "ci" }, {}, /^CI$/],
      [{}, { AWS_PROFILE: "ci" }, /^testtest$/],
      [{}, { ...NO_KEYS, AWS_PROFILE: "ci" }, /^CI$/],
      [{}, NO_KEYS, /^DEFAULT$/],
      [{ profile: "role" }, {}, /^ASIA/],
    ] as const
  ) assert.match(lastSigner(await readWith(scene, { ...files, ...settings }, env)), expected);
});

test("a role is assumed with all that the block says, in either spelling", async (scene) => {
  for (
    const settings of [
      {
        assume_role: {
          role_arn: ROLE,
          duration: "1h30m",
          session_name: "ci",
          external_id: "x1",
          tags: { a: "b" },
        },
      },
      {
        role_arn: ROLE,
        assume_role_duration_seconds: 5400,
        session_name: "ci",
        external_id: "x1",
        assume_role_tags: { a: "b" },
      },
    ] as JsonObject[]
  ) {
    const proxy = await readWith(scene, { ...settings, skip_credentials_validation: false });
    const [{ Version: _version, ...assumed } = {}, checked] = stsCalls(proxy);
    assert.deepEqual(assumed, {
      Action: "AssumeRole",
      RoleArn: ROLE,
      RoleSessionName: "ci",
      DurationSeconds: "5400",
      ExternalId: "x1",
      "Tags.member.1.Key": "a",
      "Tags.member.1.Value": "b",
    });
    assert.equal(checked!.Action, "GetCallerIdentity");
    assert.match(lastSigner(proxy), /^ASIA/);
  }
});

test("a web identity comes from the block or the environment", async (scene) => {
  scene.folder.write({ token: "from-file\n" });
  const env = { ...NO_KEYS, AWS_ROLE_ARN: ROLE, AWS_WEB_IDENTITY_TOKEN_FILE: scene.folder.join("token") };
  assert.equal(stsCalls(await readWith(scene, {}, env))[0]!.WebIdentityToken, "from-file");
  const proxy = await readWith(scene, {
    assume_role_with_web_identity: { role_arn: ROLE, web_identity_token: "given" },
  });
  assert.equal(stsCalls(proxy)[0]!.WebIdentityToken, "given");
  assert.match(lastSigner(proxy), /^ASIA/);
});

test("a container's and an instance's credentials are the last resort", async (scene) => {
  const issuer = await scene.startProxy();
  const keys = {
    AccessKeyId: "MACHINE",
    SecretAccessKey: "s",
    Token: "t",
    Expiration: "2999-01-01T00:00:00Z",
  };
  issuer.rule = ({ path }) => ({
    kind: "answer",
    status: 200,
    body: path.endsWith("role") ? JSON.stringify(keys) : "role",
  });
  const container = { ...NO_KEYS, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${issuer.url}/role` };
  assert.equal(lastSigner(await readWith(scene, {}, container)), "MACHINE");
  const instance = { ec2_metadata_service_endpoint: issuer.url, skip_metadata_api_check: false };
  assert.equal(lastSigner(await readWith(scene, instance, NO_KEYS)), "MACHINE");
  await assert.rejects(
    readWith(scene, { ...instance, skip_metadata_api_check: true }, NO_KEYS),
    /No valid credential/,
  );
});

test("credentials that expire in the middle of a run are read or assumed anew", async (scene) => {
  scene.folder.write({ credentials: profile("default", "FIRST") });
  for (const settings of [{ assume_role: { role_arn: ROLE } }, {}] as JsonObject[]) {
    const { backend, proxy } = await scene.proxied({ shared_credentials_file: "credentials", ...settings }, {
      env: NO_KEYS,
    });
    await using writer = await backend.open(openRequest());
    await writer.startJournal(bytesOf("one\n"));
    const expired = lastSigner(proxy);
    proxy.rule = (request): Fault | undefined => {
      if (!putsSegment(request) || !request.headers.authorization!.includes(expired)) return undefined;
      if (expired === "FIRST") scene.folder.write({ credentials: profile("default", "SECOND") });
      return s3Error(400, "ExpiredToken");
    };
    await writer.appendJournal(bytesOf("two\n"));
    assert.notEqual(lastSigner(proxy), expired);
    assert.equal(textOf((await scene.backend().read()).journal?.bytes), "one\ntwo\n");
  }
});

test("the lock, the journal and its archive have the state's encryption and ACL", async (scene) => {
  const sse = "x-amz-server-side-encryption";
  for (
    const [settings, header, value] of [
      [{}, sse, "AES256"],
      [{ kms_key_id: "alias/state" }, `${sse}-aws-kms-key-id`, "alias/state"],
      [{ acl: "bucket-owner-full-control" }, "x-amz-acl", "bucket-owner-full-control"],
      [{ sse_customer_key: CUSTOMER_KEY }, `${sse}-customer-key`, CUSTOMER_KEY],
    ] as const
  ) {
    const sent = await writeAll(scene, { encrypt: true, ...settings });
    const concerned = sent.filter(({ method, path }) =>
      method === "PUT" || (value === CUSTOMER_KEY && /^(GET|HEAD)$/.test(method) &&
        path.includes(scene.key))
    );
    assert.deepEqual(new Set(concerned.map(({ headers }) => headers[header])), new Set([value]));
  }
});

test("tags go to their objects, and skip_s3_checksum leaves checksums out", async (scene) => {
  const hasChecksum = ({ headers }: { headers: object }) =>
    Object.keys(headers).some((name) => /checksum/.test(name));
  assert.ok(!(await writeAll(scene, { skip_s3_checksum: true })).some(hasChecksum));
  const puts = (await writeAll(scene, { state_tags: { "a b": "c=d" }, lock_tags: { kind: "lock" } }))
    .filter(({ method }) => method === "PUT");
  assert.ok(puts.every(hasChecksum));
  for (const { path, headers } of puts) {
    assert.equal(headers["x-amz-tagging"], path.includes(".tflock") ? "kind=lock" : "a%20b=c%3Dd");
  }
});

test("endpoints come from old spellings and from the environment", async (scene) => {
  const { url, requests } = await scene.startProxy();
  for (
    const [settings, env] of [
      [{ endpoint: url, dynamodb_endpoint: url }, {}],
      [{}, { AWS_ENDPOINT_URL_S3: url, AWS_DYNAMODB_ENDPOINT: url }],
      [{}, { AWS_ENDPOINT_URL: url }],
    ] as const
  ) {
    const before = requests.length;
    await (await scene.open(url, { endpoints: null, ...settings }, { env })).backend("default").read();
    assert.deepEqual(requests.slice(before).map(({ method }) => method), ["GET", "GET", "POST"]);
  }
});

test("max_retries bounds the tries of a read", async (scene) => {
  const { backend, proxy } = await scene.proxied({ max_retries: 2 });
  proxy.rule = () => s3Error(503, "SlowDown");
  await assert.rejects(backend.read(), /cannot be reached.*503 SlowDown/);
  assert.equal(proxy.requests.length, 3);
});

test("http_proxy carries requests to other hosts, and none to this machine", async (scene) => {
  const asked: string[] = [];
  const relay = createServer((
    request,
    reply,
  ) => (asked.push(request.url!), reply.end("<ListBucketResult/>")));
  await once(relay.listen(0, "127.0.0.1"), "listening");
  using stack = new DisposableStack();
  stack.defer(() => (relay.close(), relay.closeAllConnections()));
  const { port } = relay.address() as AddressInfo;
  const http_proxy = `http://127.0.0.1:${port}`;
  await (await scene.open(scene.url, { http_proxy })).list();
  assert.equal(asked.length, 0);
  // The relay's own address in a spelling that is not exempt, so nothing can go anywhere else.
  await (await scene.open(`http://[::ffff:127.0.0.1]:${port}`, { http_proxy })).list();
  assert.match(asked.join(), /^http:\/\/\[::ffff:.*\/states/);
});

test("a store's certificate must be known, from a bundle or not at all with insecure", async (scene) => {
  const certificates = await makeCertificates("unused");
  scene.folder.write({ "ca.pem": certificates.ca });
  await using server = Deno.serve({
    ...certificates.server,
    hostname: "127.0.0.1",
    port: 0,
    onListen() {},
  }, () => new Response("<ListBucketResult/>"));
  const list = async (settings: JsonObject) =>
    (await scene.open(`https://localhost:${server.addr.port}`, settings)).list();
  await assert.rejects(list({}), /refused.*certificate/i);
  assert.deepEqual(await list({ custom_ca_bundle: "ca.pem" }), ["default"]);
  assert.deepEqual(await list({ insecure: true }), ["default"]);
});

test("workspaces are the keys below the prefix, and a journal is never one", async (scene) => {
  for (const prefix of [null, "a/b", ""]) {
    const workspaces = await scene.open(scene.url, { workspace_key_prefix: prefix });
    for (const name of ["default", "test", "live"]) {
      await using writer = await workspaces.backend(name).open(openRequest());
      await writer.startJournal(bytesOf("one\n"));
      await writer.writeState(stateBytes({ a: name }));
    }
    assert.deepEqual(await workspaces.list(), ["default", "live", "test"]);
    await workspaces.delete("live");
    assert.deepEqual(await workspaces.list(), ["default", "test"]);
    assert.deepEqual(await workspaces.backend("live").read(), { state: undefined, journal: undefined });
  }
});

test("two stores with the same bucket and key get different spools", async (scene) => {
  const spoolOf = async ({ backend }) => {
    const type = { open: () => ({ backend: () => backend }) };
    const workspaces = await openWorkspaces({ name: "s3", type }, { dir: ".", dataDir: "." });
    return workspaces.backend("default").spool;
  };
  const [first, second] = [await spoolOf(await scene.proxied({})), await spoolOf(await scene.proxied({}))];
  assert.notEqual(first.prefix, second.prefix);
  assert.equal(first.legacyPrefix, second.legacyPrefix);
});
