import assert from "node:assert/strict";
import { Arguments } from "../../../src/values/mod.ts";
import { APIS } from "../../../src/aws/gateway/apis.ts";
import { endpointsOf } from "../../../src/aws/gateway/endpoints.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { temporaryFolder, testWithTools } from "../../support/mod.ts";
import { blockOf, CHANGE, keys, openGateway, startAws } from "./gateway_scene.ts";

Deno.test("an endpoint comes from the block, then the environment, then the shared config", async () => {
  await using aws = startAws();
  const at = (name: string) => `${aws.url}/${name}`;
  await using home = await temporaryFolder({
    ".aws/config":
      `[default]\nendpoint_url = ${at("profile")}\n[profile p]\nendpoint_url = ${
        at("profile")
      }\nservices = s\n` +
      `[services s]\nec2 =\n  endpoint_url = ${at("section")}\nroute_53 =\n  endpoint_url = ${
        at("section")
      }\n`,
  });
  const section = { AWS_PROFILE: "p" };
  const all = { ...section, AWS_ENDPOINT_URL: at("all") };
  const own = { ...all, AWS_ENDPOINT_URL_EC2: at("own"), AWS_ENDPOINT_URL_ROUTE_53: at("own") };
  const block = [{ ec2: at("block"), route53: at("block"), sts: at("sts") }];
  for (
    const [endpoints, env, expected] of [[block, own, "block"], [[], own, "own"], [[], all, "all"], [
      [],
      section,
      "section",
    ], [[], {}, "profile"]]
  ) {
    await using gateway = openGateway(env, { dir: home.path });
    const { call, endpoint } = await gateway.connect({ ...keys("me"), endpoints });
    await call(CHANGE);
    await call(undefined, { service: "route53", path: "/2013-04-01/hostedzone" });
    assert.deepEqual(aws.calls.splice(0).map(({ url }) => url.pathname.split("/")[1]), [expected, expected]);
    assert.equal(endpoint("sts"), endpoints[0]?.sts);
  }
});

Deno.test("without one, the partition and FIPS decide, and a region cannot name another host", async () => {
  const given = new Arguments(blockOf({}), ".", { AWS_ENDPOINT_URL: "http://127.0.0.1" }, assert.fail);
  const profile = { ignoresEndpoints: true, endpoint: () => undefined };
  const from = (home, fips = false) =>
    endpointsOf(given, profile, home, fips, (host) => Promise.resolve(!host.includes(".eu-")));
  for (
    const [region, fips, ...expected] of [
      ["eu-west-1", false, "ec2.eu-west-1.amazonaws.com", "route53.amazonaws.com", "us-east-1"],
      ["us-west-2", true, "ec2-fips.us-west-2.amazonaws.com", "route53-fips.amazonaws.com", "us-east-1"],
      ["eu-west-1", true, "ec2.eu-west-1.amazonaws.com", "route53-fips.amazonaws.com", "us-east-1"],
      [
        "us-gov-east-1",
        true,
        "ec2.us-gov-east-1.amazonaws.com",
        "route53.us-gov.amazonaws.com",
        "us-gov-west-1",
      ],
      ["cn-north-1", false, "ec2.cn-north-1.amazonaws.com.cn", "route53.amazonaws.com.cn", "cn-northwest-1"],
    ]
  ) {
    const [ec2, dns] = await Promise.all(APIS.map((api) => from(region, fips)(api, region)));
    assert.deepEqual([ec2.url.host, dns.url.host, dns.region, ec2.region, ec2.url.protocol], [
      ...expected,
      region,
      "https:",
    ]);
  }
  assert.throws(() => from("us-iso-east-1"), /does not know the endpoints/);
  for (const region of ["s3-us-west-2", "localhost", "us-east-1.localhost", "cn-north-1"]) {
    await assert.rejects(from("us-east-1")(APIS[0], region), /does not know the endpoints/);
  }
});

Deno.test("the block's proxy carries the calls, except those to this machine", async () => {
  await using proxy = startAws();
  await using aws = startAws();
  await using gateway = openGateway({ AWS_ENDPOINT_URL: aws.url });
  for (const ec2 of ["http://ec2.invalid", aws.url]) {
    await (await gateway.connect({ ...keys("me"), http_proxy: proxy.url, endpoints: [{ ec2 }] })).call(
      CHANGE,
    );
  }
  assert.deepEqual([proxy.calls.map(({ url }) => url.host), aws.calls.length], [["ec2.invalid"], 1]);
});

testWithTools(
  "an endpoint's certificate must be known from a bundle, unless the block is insecure",
  async () => {
    const { ca, server } = await makeCertificates("nobody");
    await using home = await temporaryFolder({ "ca.pem": ca });
    await using aws = startAws(undefined, server);
    await using gateway = openGateway({ AWS_ENDPOINT_URL: `https://localhost:${aws.port}` }, {
      dir: home.path,
    });
    for (
      const [settings, status] of [[{}, 400], [{ custom_ca_bundle: "ca.pem" }, 200], [
        { insecure: true },
        200,
      ]]
    ) {
      const answer = await (await gateway.connect({ ...keys("me"), ...settings })).call(CHANGE);
      assert.equal(answer.status, status, answer.body);
    }
  },
);
