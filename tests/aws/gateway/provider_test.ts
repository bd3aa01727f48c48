/** What only the real AWS provider can show: how it signs, proxies, presigns and logs. */
import assert from "node:assert/strict";
import { holdfast, temporaryFolder, testWithTools } from "../../support/mod.ts";
import { refusal, secretOf, startAws } from "./gateway_scene.ts";
import { checkSignature } from "./signature_check.ts";

const config = (proxy: string) => `
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "me"
  secret_key                  = "${secretOf("me")}"
  http_proxy                  = "${proxy}"
  use_fips_endpoint           = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  assume_role { role_arn = "arn:aws:iam::123456789012:role/a" }
  assume_role { role_arn = "arn:aws:iam::123456789012:role/b" }
  endpoints { sts = "${proxy}" }
}
resource "aws_ebs_snapshot_copy" "copy" {
  region             = "eu-west-1"
  source_region      = "us-west-2"
  source_snapshot_id = "snap-00000001"
}
`;

testWithTools(
  "the provider's call arrives as its last role, in its resource's region, with no trace of the secret",
  async () => {
    await using proxy = startAws();
    await using aws = startAws(() => refusal(400, "NotToday"));
    await using folder = await temporaryFolder({ "main.tf": config(proxy.url) });
    await holdfast.init(folder);
    const env = { AWS_ENDPOINT_URL: aws.url, TF_LOG_PROVIDER: "debug", TF_LOG_PATH: `${folder.path}/log` };
    await holdfast.run(folder, ["plan", "-out=saved"], { env });
    const { output } = await holdfast.run(folder, ["apply", "saved"], { env, code: 1 });
    assert.doesNotMatch(output, /Batching is off|Deno/);
    assert.deepEqual([aws.calls.map(({ key, region }) => [key, region]), proxy.calls], [[[
      "me.a.b",
      "eu-west-1",
    ]], []]);

    const presigned = new URL(aws.calls[0].parameters.get("PresignedUrl"));
    assert.deepEqual([presigned.origin, presigned.pathname, presigned.searchParams.get("SourceSnapshotId")], [
      aws.url,
      "/",
      "snap-00000001",
    ]);
    assert.deepEqual(checkSignature("GET", presigned, new Headers({ host: presigned.host }), "", secretOf), {
      key: "me.a.b",
      region: "us-west-2",
      service: "ec2",
    });

    assert.match(folder.read("log"), /127\.0\.0\.1:\d+\/\(secret\)\/0\/ec2/);
    for (const text of [output, folder.read("log"), aws.calls[0].body]) {
      assert.doesNotMatch(text, /[0-9a-f]{48}(\/|%2F)0(\/|%2F)ec2/);
    }
  },
);
