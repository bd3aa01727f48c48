import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { objectValue } from "../../../src/values/mod.ts";
import { temporaryFolder } from "../../support/mod.ts";
import {
  blockOf,
  CHANGE,
  describeVolume,
  keys,
  openGateway,
  readTwoVolumes,
  refusal,
  roleArn,
  secretOf,
  startAws,
  to,
  volumes,
} from "./gateway_scene.ts";

const inFile = (key: string) => `aws_access_key_id = ${key}\naws_secret_access_key = ${secretOf(key)}`;
const IN_ENV = { AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: secretOf("env") };
const FILES = {
  token: "jwt",
  ".aws/credentials": `[default]\n${inFile("default")}\n[named]\n${inFile("named")}`,
  ".aws/config": [
    `[profile role]\nrole_arn = ${roleArn("r")}\nsource_profile = named`,
    "[profile sso]\nsso_start_url = start\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = admin",
    "[profile process]\ncredential_process = helper",
    `[profile above-process]\nrole_arn = ${roleArn("r")}\nsource_profile = process`,
    `[profile mfa]\nrole_arn = ${roleArn("r")}\nsource_profile = named\nmfa_serial = 1`,
  ].join("\n"),
  [`.aws/sso/cache/${createHash("sha1").update("start").digest("hex")}.json`]:
    '{"accessToken": "t", "expiresAt": "2999-01-01T00:00:00Z"}',
};

Deno.test("the gateway signs as the principal of the block", async () => {
  await using aws = startAws(volumes);
  await using home = await temporaryFolder(FILES);
  // The SDK finds the cache of SSO tokens by the home folder of the process.
  const ownHome = Deno.env.get("HOME");
  Deno.env.set("HOME", home.path);
  using _ = { [Symbol.dispose]: () => ownHome ? Deno.env.set("HOME", ownHome) : Deno.env.delete("HOME") };
  const chain = [{ role_arn: roleArn("a") }, {
    role_arn: roleArn("b"),
    session_name: "ci",
    external_id: "x",
  }];
  const web = [{ role_arn: roleArn("web"), web_identity_token: "jwt" }];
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
      [{}, { AWS_ROLE_ARN: roleArn("pod"), AWS_WEB_IDENTITY_TOKEN_FILE: `${home.path}/token` }, "token.pod"],
      [{ assume_role: chain }, IN_ENV, "env.a.b"],
    ]
  ) {
    await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url, ...env }, { dir: home.path });
    const provider = await gateway.connect(settings);
    // The provider has a session of its own in the same role.
    const signer = { key: key.replace(/^\w+\./, "provider.") };
    await provider.identify(signer);
    await readTwoVolumes(provider, signer);
    assert.deepEqual([gateway.warnings, aws.calls.splice(0).map(({ key }) => key)], [[], [key]]);
  }
  assert.deepEqual(["RoleSessionName", "ExternalId"].map((name) => aws.issued.at(-1).get(name)), ["ci", "x"]);
});

Deno.test("where credentials could prompt or cannot be had, calls pass unmerged and one line says why", async () => {
  await using aws = startAws(volumes);
  await using home = await temporaryFolder(FILES);
  for (
    const [settings, reason] of [
      [{ profile: "process" }, /"process" uses "credential_process"/],
      [{ profile: "above-process" }, /"process" uses "credential_process"/],
      [{ profile: "mfa" }, /"mfa_serial"/],
      [{ assume_role: [{ role_arn: roleArn("denied") }] }, /could not get the block's credentials: not you/],
    ]
  ) {
    await using gateway = openGateway(to(aws), { dir: home.path });
    for (const _ of ["plan", "apply"]) {
      await readTwoVolumes(await gateway.connect(settings), { key: "provider" });
      assert.deepEqual(aws.calls.splice(0).map(({ key }) => key), ["provider", "provider"]);
    }
    assert.match(gateway.warnings.join("\n"), /^Batching is off for aws: .*$/);
    assert.match(gateway.warnings[0], reason);
  }
});

Deno.test("where it cannot send as the provider would, the gateway is off and one line says why", async () => {
  await using aws = startAws();
  await using home = await temporaryFolder(FILES);
  const plain = blockOf(keys("me")).entries;
  for (
    const [config, reason] of [
      [blockOf({ profile: "absent" }), /Unknown AWS profile/],
      [blockOf({ access_key: "half" }), /need each other/],
      [blockOf({ custom_ca_bundle: "token" }), /no PEM certificate/],
      [blockOf({ https_proxy: "ftp://127.0.0.1" }), /https_proxy/],
      [objectValue([...plain].filter(([name]) => name !== "no_proxy")), /too old/],
    ]
  ) {
    await using gateway = openGateway(to(aws), { dir: home.path });
    for (const _ of ["plan", "apply"]) {
      assert.equal(await gateway.route("aws.west", config), undefined, `${reason}`);
    }
    assert.match(gateway.warnings.join("\n"), /^The gateway is off for aws\.west, .*$/);
    assert.match(gateway.warnings[0], reason);
  }
});

Deno.test("the calls of a provider with other credentials are passed on unmerged, with one warning", async () => {
  await using aws = startAws(volumes);
  const inRole = { ...keys("me"), assume_role: [{ role_arn: roleArn("a") }] };
  for (
    const [settings, key, identifies, reason] of [
      [keys("me"), "you", false, /cannot tell whose those are/],
      [keys("me"), "you", true, /provider is \S+user\/you, .* \S+user\/me/],
      [inRole, "me", true, /provider is \S+user\/me, .* \S+assumed-role\/a\//],
      [inRole, "me.ab", true, /provider is \S+assumed-role\/ab\//],
    ]
  ) {
    await using gateway = openGateway(to(aws));
    const provider = await gateway.connect(settings);
    if (identifies) await provider.identify({ key });
    await readTwoVolumes(provider, { key });
    await provider.call(CHANGE, { key });
    assert.deepEqual(
      aws.calls.splice(0).map((call) => `${call.key} ${call.body}`).sort(),
      [CHANGE, describeVolume(1), describeVolume(2)].map((body) => `${key} ${body}`),
    );
    assert.match(gateway.warnings.join("\n"), /^Batching is off for aws: .*$/);
    assert.match(gateway.warnings[0], reason);
  }
});

Deno.test("the answer that gave the provider its role proves who it is", async () => {
  await using aws = startAws(volumes);
  await using gateway = openGateway(to(aws));
  const provider = await gateway.connect({ ...keys("me"), assume_role: [{ role_arn: roleArn("a") }] });
  await provider.call(`Action=AssumeRole&RoleArn=${roleArn("a")}`, { service: "sts", key: "provider" });
  await readTwoVolumes(provider, { key: "provider.a" });
  assert.deepEqual([gateway.warnings, aws.calls.map(({ key }) => key)], [[], ["me.a"]]);
});

Deno.test("a role whose session has expired is assumed anew for the next call", async () => {
  await using aws = startAws(() => refusal(400, "RequestExpired"));
  await using gateway = openGateway(to(aws));
  const provider = await gateway.connect({ ...keys("me"), assume_role: [{ role_arn: roleArn("a") }] });
  for (const { body } of await readTwoVolumes(provider, { key: "me.a" })) {
    assert.match(body, /RequestExpired/);
  }
  assert.equal(aws.issued.length, 2);
});

Deno.test("keys that rotate are followed, and are not used once they are someone else's", async () => {
  let expired = false;
  await using aws = startAws((call) => expired ? refusal(400, "ExpiredToken") : volumes(call));
  await using home = await temporaryFolder();
  const rotate = (key: string) => home.write({ ".aws/credentials": `[default]\n${inFile(key)}` });
  await using gateway = openGateway(to(aws), { dir: home.path });
  rotate("first.a");
  const provider = await gateway.connect({});
  rotate("second.a");
  await readTwoVolumes(provider, { key: "second.a" });
  assert.deepEqual([gateway.warnings, aws.calls.map(({ key }) => key)], [[], ["second.a"]]);

  rotate("stranger");
  expired = true;
  await readTwoVolumes(provider, { key: "second.a" }, 3);
  expired = false;
  await readTwoVolumes(provider, { key: "second.a" }, 5);
  assert.deepEqual(new Set(aws.calls.map(({ key }) => key)), new Set(["second.a"]));
  assert.match(gateway.warnings.join("\n"), /^Batching is off .* \S+user\/stranger\.$/);
});
