/** Sharing identical reads never changes a plan: the real AWS provider on moto, for every listed read. */
import assert from "node:assert/strict";
import { zipSync } from "fflate";
import { SHARED_READS } from "../../../src/aws/gateway/identical_reads.ts";
import { startCloud } from "../../kills/cloud.ts";
import { holdfast, temporaryFolder, testWithTools } from "../../support/mod.ts";

const block = (header: string, ...lines: string[]) => `${header} {\n  ${lines.join("\n  ")}\n}\n`;
const resource = (type: string, ...lines: string[]) => block(`resource "aws_${type}" "it"`, ...lines);
const data = (type: string, ...lines: string[]) => block(`data "aws_${type}" "it"`, "count = 2", ...lines);
const document = (statement: string) =>
  `jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", ${statement} }] })`;

const POLICY = document('Action = "s3:GetObject", Resource = "*"');
const TRUST = document('Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" }');
const INSTANCE = "instance_arn = one(data.aws_ssoadmin_instances.it[0].arns)";

const PARENTS = [
  resource("iam_role", 'name = "it"', `assume_role_policy = ${TRUST}`),
  resource("iam_user", 'name = "it"'),
  resource("iam_group", 'name = "it"'),
  resource("iam_policy", "count = 2", 'name = "it-${count.index}"', `policy = ${POLICY}`),
  resource("kms_key"),
  resource("cloudwatch_event_rule", 'schedule_expression = "rate(1 day)"'),
  resource("ssm_parameter", 'name = "it"', 'type = "SecureString"', 'value = "naïve ☃"'),
  resource("route53_zone", 'name = "example.test"', 'tags = { team = "a" }'),
  resource("organizations_organization"),
  resource(
    "organizations_organizational_unit",
    "count = 2",
    'name = "it-${count.index}"',
    "parent_id = aws_organizations_organization.it.roots[0].id",
  ),
  resource(
    "organizations_policy",
    'name = "it"',
    `content = ${POLICY}`,
    "depends_on = [aws_organizations_organization.it]",
  ),
  data("ssoadmin_instances"),
  resource("ssoadmin_permission_set", 'name = "it"', INSTANCE),
];

/** Two of each, which make the same read of their parent. */
const CHILDREN = {
  iam_role_policy: ["role = aws_iam_role.it.name", `policy = ${POLICY}`],
  ...Object.fromEntries(["role", "user", "group"].map((kind) => [`iam_${kind}_policy_attachment`, [
    `${kind} = aws_iam_${kind}.it.name`,
    "policy_arn = aws_iam_policy.it[count.index].arn",
  ]])),
  kms_alias: ['name = "alias/it-${count.index}"', "target_key_id = aws_kms_key.it.id"],
  cloudwatch_event_target: [
    "rule = aws_cloudwatch_event_rule.it.name",
    'arn = "arn:aws:sns:us-east-1:123456789012:it-${count.index}"',
  ],
  lambda_permission: [
    "function_name = aws_lambda_function.it.function_name",
    'action = "lambda:InvokeFunction"',
    'principal = "${["s3", "sns"][count.index]}.amazonaws.com"',
  ],
  organizations_policy_attachment: [
    "policy_id = aws_organizations_policy.it.id",
    "target_id = aws_organizations_organizational_unit.it[count.index].id",
  ],
  ssoadmin_managed_policy_attachment: [
    INSTANCE,
    "permission_set_arn = aws_ssoadmin_permission_set.it.arn",
    'managed_policy_arn = "arn:aws:iam::aws:policy/${["ReadOnlyAccess", "SecurityAudit"][count.index]}"',
  ],
};

const FUNCTION = resource(
  "lambda_function",
  'function_name = "it"',
  "role = aws_iam_role.it.arn",
  'filename = "code.zip"',
  'handler = "a.b"',
  'runtime = "python3.12"',
);

const LOOKUPS = [
  data("caller_identity"),
  data("iam_policy", "name = aws_iam_policy.it[0].name"),
  data("iam_role", "name = aws_iam_role.it.name"),
  data("iam_roles"),
  data("kms_key", "key_id = aws_kms_key.it.id"),
  data("organizations_organization"),
  data("route53_zone", 'name = "example.test"'),
  data("ssm_parameter", 'name = "it"'),
  data("ssoadmin_permission_set", 'name = "it"', INSTANCE),
];

/** The answers to calls that moto does not have. */
const LACKING = {
  "sso ListTagsForResource": {},
  "sso DescribePermissionSetProvisioningStatus": { PermissionSetProvisioningStatus: { Status: "SUCCEEDED" } },
};

testWithTools("plans are identical whether or not identical reads are shared", async (t) => {
  await using cloud = await startCloud();
  await using folder = await temporaryFolder({
    "main.tf": [
      cloud.providerBlock,
      ...PARENTS,
      FUNCTION,
      ...Object.entries(CHILDREN).map(([type, lines]) => resource(type, "count = 2", ...lines)),
    ].join(""),
    "code.zip": zipSync({ "a.py": new Uint8Array(1) }),
  });
  let calls = [];
  cloud.intercept = ({ name }, deliver) => {
    calls.push(name);
    return name in LACKING
      ? Promise.resolve({ status: 200, headers: {}, body: JSON.stringify(LACKING[name]) })
      : deliver();
  };
  const run = (...args) => holdfast.run(folder, args, { env: cloud.env });
  await holdfast.init(folder);
  await run("apply", "-auto-approve", "-parallelism=30");
  folder.write({ "lookups.tf": LOOKUPS.join("") });

  async function plan(...flags) {
    calls = [];
    await run("plan", "-out=saved", ...flags);
    const { timestamp: _, ...shown } = JSON.parse((await run("show", "-json", "saved")).stdout);
    return { shown, calls };
  }

  async function compare() {
    const [shared, alone] = [await plan(), await plan("-batch=false")];
    assert.deepEqual(shared.shown, alone.shown);
    return { shown: shared.shown, shared: shared.calls, alone: alone.calls };
  }

  await t.step("and each listed read is made less often", async () => {
    const { shared, alone } = await compare();
    for (const [service, reads] of SHARED_READS) {
      for (const read of reads) {
        const count = (names) =>
          names.filter((name) =>
            read instanceof RegExp
              ? name.startsWith(`${service} GET `) && read.test(name.split("?")[0])
              : name === `${service} ${read}`
          ).length;
        assert.ok(
          count(shared) < count(alone),
          `${service} ${read}: ${count(shared)} of ${count(alone)} calls`,
        );
      }
    }
  });

  await t.step("where one of two objects that share a read is gone", async () => {
    const gone = Object.keys(CHILDREN).map((type) => `aws_${type}.it[0]`).sort();
    const state = folder.read("terraform.tfstate");
    await run("destroy", "-auto-approve", ...gone.map((address) => `-target=${address}`));
    folder.write({ "terraform.tfstate": state });
    const { shown } = await compare();
    const created = shown.resource_changes.filter(({ change }) => change.actions.includes("create"));
    assert.deepEqual(created.map(({ address }) => address).sort(), gone);
  });
});
