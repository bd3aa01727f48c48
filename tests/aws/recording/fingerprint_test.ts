import assert from "node:assert/strict";
import { createBlanker } from "../../../src/aws/gateway/recording/blanking.ts";
import { fingerprintOf } from "../../../src/aws/gateway/recording/fingerprint.ts";
import { FIRST, json, query, rest, SECOND } from "./calls.ts";

const print = (call, plannedText = "{}", secrets = []) =>
  fingerprintOf(call, call.origin, { plannedText, blank: createBlanker(secrets) });
const key = (...args) => `${print(...args).name} ${print(...args).digest}`;

Deno.test("a fingerprint names the service, the region, the host and the action", () => {
  assert.equal(print(query("ec2", "CreateVpc")).name, "ec2 us-east-1 ec2.amazonaws.com CreateVpc");
  assert.equal(print(rest("s3", "PUT", "/b?tagging")).name, "s3 us-east-1 s3.amazonaws.com PUT /b?tagging");
});

Deno.test("the order of parameters and list items does not count, and their values do", () => {
  const tags = (first, second) => key(query("ec2", `CreateTags&Tag.1.Key=${first}&Tag.2.Key=${second}`));
  assert.equal(tags("a", "b"), tags("b", "a"));
  assert.notEqual(tags("a", "b"), tags("a", "c"));
  const put = (input) => key(json("logs", "Put", input));
  assert.equal(put({ a: 1, list: [{ b: 2 }, { b: 3 }] }), put({ list: [{ b: 3 }, { b: 2 }], a: 1 }));
  assert.notEqual(put({ a: 1 }), put({ b: 1 }));
});

Deno.test("a token is found in each protocol, and is no part of the digest", () => {
  const calls = {
    ClientToken: (token) => query("ec2", `RunInstances&ClientToken=${token}`),
    ClientRequestToken: (token) => json("secretsmanager", "CreateSecret", { ClientRequestToken: token }),
    CreationToken: (token) => rest("efs", "POST", "/file-systems", `{"CreationToken":"${token}"}`),
    CallerReference: (token) =>
      rest("route53", "POST", "/z", `<Z><CallerReference>${token}</CallerReference></Z>`),
    clientToken: (token) => rest("amp", "POST", `/workspaces?clientToken=${token}`),
    "x-amzn-client-token": (token) => rest("iot", "POST", "/things", "", { "x-amzn-client-token": token }),
  };
  for (const [name, call] of Object.entries(calls)) {
    assert.deepEqual(print(call("one")).token, [name, "one"]);
    assert.equal(key(call("one")), key(call("two")));
  }
});

Deno.test("a generated name is recorded, and the call matches one with another such name", () => {
  const calls = {
    RoleName: (name) => query("iam", `CreateRole&RoleName=${name}`),
    "Targets.Id": (name) => json("events", "PutTargets", { Targets: [{ Id: name }] }),
    path: (name) => rest("s3", "PUT", `/${name}`),
  };
  for (const [name, call] of Object.entries(calls)) {
    assert.deepEqual(print(call(`a-${FIRST}`)).generated, [[name, `a-${FIRST}`]]);
    assert.equal(key(call(`a-${FIRST}`)), key(call(`a-${SECOND}`)));
    assert.notEqual(key(call(`a-${FIRST}`)), key(call(`b-${FIRST}`)));
  }
});

Deno.test("the generated name of another object is an argument like any other", () => {
  const call = query("iam", `PutRolePolicy&RoleName=${FIRST}&PolicyName=${SECOND}`);
  assert.deepEqual(print(call, `{"role":"${FIRST}"}`).generated, [["PolicyName", SECOND]]);
});

Deno.test("a write-only value has no effect on a fingerprint, so it cannot be guessed from one", () => {
  const put = (Value) => print(json("ssm", "PutParameter", { Name: "a", Value }), "{}", [Value]);
  assert.deepEqual(put("first secret"), put(`second ${FIRST}`));
});
