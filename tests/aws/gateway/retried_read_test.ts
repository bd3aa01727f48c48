import assert from "node:assert/strict";
import { startCloud } from "../../kills/cloud.ts";
import { ask, json, query, valuesOf } from "../../kills/requests.ts";
import { holdfast, temporaryFolder, testWithTools } from "../../support/mod.ts";

const kms = json("kms", "TrentService");

testWithTools("a read that a rule repeats is not given the answer that it failed on", async (t) => {
  await using cloud = await startCloud();
  const make = (request) => ask(cloud.moto.url, request);
  const [key] = valuesOf(await make(kms("CreateKey")), "KeyId");
  for (
    const [source, read, creation] of [
      [
        '"aws_vpc" "it" { cidr_block = "10.9.0.0/16" }',
        "ec2 DescribeVpcs",
        query("ec2")("CreateVpc&CidrBlock=10.9.0.0/16"),
      ],
      [
        '"aws_kms_alias" "it" { name = "alias/it" }',
        "kms ListAliases",
        kms("CreateAlias", { AliasName: "alias/it", TargetKeyId: key }),
      ],
    ]
  ) {
    await t.step(read, async () => {
      await using folder = await temporaryFolder({
        "main.tf": `${cloud.providerBlock}data ${source}`,
        "holdfast.hcl": 'retry {\n  message = "no matching|empty result"\n  delay = "1ms"\n}',
      });
      let made;
      cloud.intercept = async ({ name }, deliver) => {
        const reply = await deliver();
        if (name === read) made ??= await make(creation);
        return reply;
      };
      await holdfast.init(folder);
      const { output } = await holdfast.run(folder, ["plan"], { env: cloud.env });
      assert.deepEqual(output.match(/attempt \d of 4/g), ["attempt 2 of 4"]);
    });
  }
});
