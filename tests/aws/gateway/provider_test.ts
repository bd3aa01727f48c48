/** What only the real AWS provider can show: how it signs, proxies, presigns, tags and logs. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority } from "../../../src/platform/certificates.ts";
import { holdfast, temporaryFolder, testWithTools } from "../../support/mod.ts";
import { checkSignature } from "../signature_check.ts";
import { refusal, roleArn, secretOf, startAws } from "./gateway_scene.ts";
import { startUserProxy } from "../../support/user_proxy.ts";

const config = (proxy: string) => `
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "me"
  secret_key                  = "${secretOf("me")}"
  https_proxy                 = "${proxy}"
  custom_ca_bundle            = "ca.pem"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  assume_role { role_arn = "${roleArn("a")}" }
  assume_role { role_arn = "${roleArn("b")}" }
}
resource "aws_ebs_snapshot_copy" "copy" {
  region             = "eu-west-1"
  source_region      = "us-west-2"
  source_snapshot_id = "snap-00000001"
}
`;

const textsIn = (path: string) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));

testWithTools(
  "the provider's call goes through the user's proxy as its last role, and no secret of the gateway is on disk",
  async () => {
    const authority = await createAuthority();
    await using temporary = await temporaryFolder();
    await using folder = await temporaryFolder({ "ca.pem": authority.cert });
    let meanwhile;
    await using ec2 = startAws(() => {
      meanwhile = textsIn(temporary.path);
      return refusal(400, "NotToday");
    }, await authority.issue("ec2.eu-west-1.amazonaws.com"));
    await using sts = startAws();
    await using proxy = await startUserProxy(ec2.port);
    folder.write({ "main.tf": config(proxy.url) });
    await holdfast.init(folder);
    const env = {
      AWS_ENDPOINT_URL: undefined,
      AWS_ENDPOINT_URL_STS: sts.url,
      NO_PROXY: undefined,
      no_proxy: undefined,
      TMPDIR: temporary.path,
      TF_LOG_PROVIDER: "debug",
      TF_LOG_PATH: `${folder.path}/log`,
    };
    await holdfast.run(folder, ["plan", "-out=saved"], { env });
    const { output } = await holdfast.run(folder, ["apply", "saved"], { env, code: 1 });
    assert.doesNotMatch(output, / is off |Deno/);
    assert.deepEqual(ec2.calls.map(({ key, region }) => [key, region]), [["me.a.b", "eu-west-1"]]);
    assert.deepEqual(proxy.asked, ["CONNECT ec2.eu-west-1.amazonaws.com:443"]);
    assert.match(ec2.calls[0].headers.get("user-agent"), /holdfast-op\//);

    const presigned = new URL(ec2.calls[0].parameters.get("PresignedUrl"));
    assert.deepEqual([presigned.origin, presigned.pathname, presigned.searchParams.get("SourceSnapshotId")], [
      "https://ec2.us-west-2.amazonaws.com",
      "/",
      "snap-00000001",
    ]);
    assert.deepEqual(checkSignature("GET", presigned, new Headers({ host: presigned.host }), "", secretOf), {
      key: "me.a.b",
      region: "us-west-2",
      service: "ec2",
    });

    assert.match(folder.read("log"), /CopySnapshot/);
    const stored = readdirSync(folder.path, { withFileTypes: true }).filter((entry) => entry.isFile());
    for (const text of [output, ...stored.map(({ name }) => folder.read(name)), ...meanwhile]) {
      assert.doesNotMatch(text, /:[0-9a-f]{48}@|PRIVATE KEY/);
    }
    assert.deepEqual(meanwhile.filter((text) => text.includes("CERTIFICATE")), []);
  },
);

testWithTools(
  "a create's calls are recorded wherever batching is off, and not with -gateway=false",
  async (t) => {
    await using folder = await temporaryFolder({
      "main.tf":
        'provider "aws" {}\nresource "aws_ebs_volume" "a" {\n availability_zone = "us-east-1a"\n size = 1\n}',
      "keys.json": JSON.stringify({
        Version: 1,
        AccessKeyId: "process",
        SecretAccessKey: secretOf("process"),
      }),
      config: "[default]\ncredential_process = sh -c 'echo >> asked; cat keys.json'\n",
    });
    let journal;
    await using aws = startAws(({ parameters }) => {
      if (parameters.get("Action") !== "CreateVolume") return refusal(403, "AccessDenied");
      const names = readdirSync(folder.path).filter((name) => name.includes("journal"));
      journal = names.map(folder.read).join("");
      return refusal(400, "NotToday");
    });
    await holdfast.init(folder);
    const env = {
      AWS_ENDPOINT_URL: aws.url,
      AWS_CONFIG_FILE: folder.join("config"),
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
    };
    for (
      const [flag, isRecorded, warnings] of [["-batch", true, 1], ["-batch=false", true, 0], [
        "-gateway=false",
        false,
        0,
      ]]
    ) {
      await t.step(`credential_process and ${flag}`, async () => {
        folder.write({ asked: "" });
        const { output } = await holdfast.run(folder, ["apply", "-auto-approve", flag], { env, code: 1 });
        assert.match(output, /CreateVolume, .* StatusCode: 400/);
        assert.match(journal, /aws_ebs_volume/);
        assert.equal(journal.includes("CreateVolume"), isRecorded);
        assert.equal(aws.calls.at(-1).url.hostname, isRecorded ? "0.0.0.0" : "127.0.0.1");
        assert.equal(output.split(" is off ").length - 1, warnings);
        assert.equal(folder.read("asked"), "\n", "only the provider runs the process");
      });
    }
  },
);
