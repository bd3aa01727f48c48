import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { objectValue, STRING, unknownValue } from "../../../src/values/mod.ts";
import { temporaryFolder } from "../../support/mod.ts";
import { blockOf, CHANGE, keys, openGateway, refusal, secretOf, startAws } from "./gateway_scene.ts";

const arn = (name: string) => `arn:aws:iam::123456789012:role/${name}`;
const inFile = (key: string) => `aws_access_key_id = ${key}\naws_secret_access_key = ${secretOf(key)}`;
const IN_ENV = { AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: secretOf("env") };
const FILES = {
  token: "jwt",
  ".aws/credentials": `[default]\n${inFile("default")}\n[named]\n${inFile("named")}`,
  ".aws/config": [
    `[profile role]\nrole_arn = ${arn("r")}\nsource_profile = named`,
    "[profile sso]\nsso_start_url = start\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = admin",
    "[profile process]\ncredential_process = helper",
    `[profile above-process]\nrole_arn = ${arn("r")}\nsource_profile = process`,
    `[profile mfa]\nrole_arn = ${arn("r")}\nsource_profile = named\nmfa_serial = 1`,
    `[profile both]\nrole_arn = ${arn("r")}\n${inFile("both")}`,
    `[profile machine]\nrole_arn = ${arn("r")}\ncredential_source = Ec2InstanceMetadata`,
  ].join("\n"),
  [`.aws/sso/cache/${createHash("sha1").update("start").digest("hex")}.json`]:
    '{"accessToken": "t", "expiresAt": "2999-01-01T00:00:00Z"}',
};

Deno.test("the gateway signs as the principal of the block", async () => {
  await using aws = startAws();
  await using home = await temporaryFolder(FILES);
  // The SDK finds the cache of SSO tokens by the home folder of the process.
  const ownHome = Deno.env.get("HOME");
  Deno.env.set("HOME", home.path);
  using _ = { [Symbol.dispose]: () => ownHome ? Deno.env.set("HOME", ownHome) : Deno.env.delete("HOME") };
  const chain = [{ role_arn: arn("a") }, { role_arn: arn("b"), session_name: "ci", external_id: "x" }];
  const web = [{ role_arn: arn("web"), web_identity_token: "jwt" }];
  for (
    const [settings, env, key] of [
      [{ ...keys("block"), profile: "named" }, IN_ENV, "block"],
      [{ profile: "named" }, IN_ENV, "named"],
      [{}, { ...IN_ENV, AWS_PROFILE: "process" }, "env"],
      [{}, { AWS_PROFILE: "named" }, "named"],
      [{}, {}, "default"],
      [{ assume_role: [{}] }, IN_ENV, "env"],
      [{ profile: "role" }, {}, "named.r"],
      [{ profile: "sso" }, {}, "sso.admin"],
      [{ assume_role_with_web_identity: web, assume_role: [chain[0]] }, IN_ENV, "token.web.a"],
      [{}, { AWS_ROLE_ARN: arn("pod"), AWS_WEB_IDENTITY_TOKEN_FILE: `${home.path}/token` }, "token.pod"],
      [{ assume_role: chain }, IN_ENV, "env.a.b"],
    ]
  ) {
    await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url, ...env }, { dir: home.path });
    const provider = await gateway.connect(settings);
    assert.deepEqual(gateway.warnings, [], key);
    const { status } = await provider.call(
      CHANGE,
      key.includes(".") ? { key: "its-own", token: "its-own" } : { key },
    );
    assert.deepEqual([status, aws.calls.at(-1).key], [200, key]);
  }
  assert.deepEqual(["RoleSessionName", "ExternalId"].map((name) => aws.issued.at(-1).get(name)), ["ci", "x"]);
});

Deno.test("where it cannot be sure, batching is off and one line says why", async () => {
  await using aws = startAws();
  await using home = await temporaryFolder(FILES);
  const plain = blockOf(keys("me")).entries;
  for (
    const [config, reason] of [
      [blockOf({ profile: "process" }), /"process" uses "credential_process"/],
      [blockOf({ profile: "above-process" }), /"process" uses "credential_process"/],
      [blockOf({ profile: "mfa" }), /"mfa_serial"/],
      [blockOf({ profile: "both" }), /exactly one source/],
      [blockOf({ profile: "machine" }), /"credential_source"/],
      [blockOf({ profile: "absent" }), /Unknown AWS profile/],
      [blockOf({ access_key: "half" }), /need each other/],
      [
        blockOf({ assume_role: [{ role_arn: arn("denied") }] }),
        /could not get the block's credentials: not you/,
      ],
      [blockOf({ use_dualstack_endpoint: true }), /use_dualstack_endpoint/],
      [blockOf({ custom_ca_bundle: "token" }), /no PEM certificate/],
      [blockOf({ https_proxy: "socks5://127.0.0.1" }), /https_proxy/],
      [objectValue(new Map([...plain, ["profile", unknownValue(STRING)]])), /"profile" is not known/],
      [objectValue([...plain].filter(([name]) => name !== "no_proxy")), /too old/],
    ]
  ) {
    await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url }, { dir: home.path });
    for (const _ of ["plan", "apply"]) {
      assert.equal(await gateway.route("aws.west", config), undefined, `${reason}`);
    }
    assert.match(gateway.warnings.join("\n"), /^Batching is off for aws\.west: .*$/);
    assert.match(gateway.warnings[0], reason);
  }
});

Deno.test("a call that the provider signed as someone else is not sent", async () => {
  await using aws = startAws();
  await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url });
  const plain = await gateway.connect();
  const role = await gateway.connect({ ...keys("me"), token: "t", assume_role: [{ role_arn: arn("a") }] });
  for (
    const [{ call }, signer] of [[plain, { key: "you" }], [plain, { token: "t" }], [role, { key: "you" }], [
      role,
      { token: "t" },
    ]]
  ) {
    assert.match((await call(CHANGE, signer)).body, /other credentials.*-batch=false/);
  }
  assert.equal(aws.calls.length, 0);
});

Deno.test("a role whose session has expired is assumed anew for the next call", async () => {
  await using aws = startAws(() => refusal(400, "RequestExpired"));
  await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url });
  const { call } = await gateway.connect({ ...keys("me"), assume_role: [{ role_arn: arn("a") }] });
  assert.match((await call(CHANGE, { key: "its-own", token: "t" })).body, /RequestExpired/);
  assert.deepEqual([aws.issued.length, aws.calls.length], [2, 1]);
});
