/** Promise 7: a create that AWS has answered is never made again, and never lost. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import {
  holdfast,
  providerExecutable,
  providerVersion,
  startFaultProxy,
  testWithTools,
  waitFor,
} from "../support/mod.ts";
import { actionOf, APPLY, cutOffScene } from "./cut_off_scene.ts";

const vpc = (name, cidr, more = "") =>
  `resource "aws_vpc" "${name}" {\n cidr_block = "${cidr}"\n tags = { Name = var.label }\n${more}\n}\n`;
const user = (name) => `resource "aws_iam_user" "${name}" { name = "${name}" }\n`;
const LOGS =
  'resource "aws_cloudwatch_log_group" "logs" {\n name_prefix = "app-"\n retention_in_days = 7\n}\n';
const EC2 = { Version: "2016-11-15" };

async function vpcIds(scene, cidr) {
  const filter = { "Filter.1.Name": "cidr", "Filter.1.Value.1": cidr };
  const answer = await scene.call("ec2", { ...EC2, Action: "DescribeVpcs", ...filter });
  return [...answer.matchAll(/<vpcId>(.*?)</g)].map(([, id]) => id);
}

async function stored(scene) {
  const { resources } = JSON.parse((await scene.run(["state", "pull"])).stdout);
  return resources.flatMap(({ name, instances }) =>
    instances.map(({ status, deposed }) => [name, status, deposed && "deposed"].filter(Boolean).join(" "))
  ).sort();
}

testWithTools(
  "the next apply finishes each create, makes a removed object anew and leaves an imported one",
  async () => {
    await using scene = await cutOffScene(
      vpc("kept", "10.1.0.0/16") + vpc("removed", "10.2.0.0/16") + user("imported") + LOGS,
    );
    await scene.cutOff(4);
    const [kept] = await vpcIds(scene, "10.1.0.0/16");
    await scene.call("ec2", { ...EC2, Action: "DeleteVpc", VpcId: (await vpcIds(scene, "10.2.0.0/16"))[0] });
    await scene.run(["import", "aws_iam_user.imported", "imported"]);

    const { stdout } = await scene.run(["plan", "-out=rest"]);
    assert.equal(stdout.match(/finishes it without making a second object/g).length, 2, stdout);
    const { resource_changes: changes } = JSON.parse((await scene.run(["show", "-json", "rest"])).stdout);
    assert.deepEqual(changes.map(({ name, change }) => `${name} ${change.actions}`).sort(), [
      "imported no-op",
      "kept create",
      "logs create",
      "removed create",
    ]);
    assert.deepEqual(scene.changes(), []);
    assert.match((await scene.run(["apply", "rest"])).stdout, new RegExp(`kept: Creation complete.*${kept}`));
    assert.deepEqual(scene.changes(), ["CreateVpc", "PutRetentionPolicy"]);
    await scene.run(["plan", "-detailed-exitcode"]);
    assert.ok(!scene.folder.exists("terraform.tfstate.journal"));
  },
);

testWithTools("with another configuration, the plan starts from what the creates have made", async () => {
  await using scene = await cutOffScene(vpc("changed", "10.1.0.0/16") + vpc("dropped", "10.2.0.0/16") + LOGS);
  await scene.cutOff(3);
  scene.configure(vpc("changed", "10.1.0.0/16") + LOGS.replace("= 7", "= 14"));
  const { stdout } = await scene.run([...APPLY, "-var=label=two"]);
  assert.match(stdout, /changed will be updated in-place/);
  // Its retention was never set, so it is only half made.
  assert.match(stdout, /logs is tainted/);
  assert.deepEqual(scene.changes(), [
    "CreateLogGroup",
    "CreateTags",
    "DeleteLogGroup",
    "DeleteVpc",
    "PutRetentionPolicy",
  ]);
  assert.deepEqual([(await scene.recover()).in_doubt, await vpcIds(scene, "10.2.0.0/16")], [[], []]);
});

testWithTools("an import block that names a cut-off create's object keeps it, at any address", async () => {
  await using scene = await cutOffScene(user("same") + user("renamed"));
  await scene.cutOff(2);
  const block = (to, id) => `import {\n to = aws_iam_user.${to}\n id = "${id}"\n}\n`;
  scene.configure(
    user("same") + user("renamed").replace('"renamed"', '"other"') + block("same", "same") +
      block("other", "renamed"),
  );
  assert.match((await scene.run(APPLY)).stdout, /2 imported, 0 added, 0 changed, 0 destroyed/);
  assert.deepEqual([await stored(scene), scene.changes(), (await scene.recover()).in_doubt], [
    ["other", "same"],
    [],
    [],
  ]);
});

testWithTools("a plan stops if AWS cannot say what a create has made", async () => {
  await using scene = await cutOffScene(user("ada"));
  await scene.cutOff(1);
  const denied = {
    kind: "answer",
    status: 403,
    body: "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>",
  };
  scene.proxy.rule = ({ body }) => body.includes("UserName=ada") ? denied : undefined;
  assert.match(
    (await scene.run(APPLY, { code: 1 })).stderr,
    /AccessDenied[^]*Cannot learn[^]*aws_iam_user\.ada/,
  );
  assert.deepEqual(scene.changes(), []);
});

testWithTools(
  "recover stores the objects and changes nothing, and an apply still finishes the rest",
  async () => {
    await using scene = await cutOffScene(vpc("whole", "10.1.0.0/16") + LOGS);
    await scene.cutOff(2);
    assert.equal((await scene.recover("-lookup=false")).in_doubt.length, 2);
    assert.deepEqual(scene.proxy.requests, []);
    const { in_doubt: open } = await scene.recover();
    assert.deepEqual(open.map(({ address, can_finish }) => [address, can_finish]), [[
      "aws_cloudwatch_log_group.logs",
      true,
    ]]);
    assert.deepEqual([await stored(scene), scene.changes()], [["logs tainted", "whole"], []]);
    await scene.run(APPLY);
    assert.deepEqual([await stored(scene), scene.changes()], [["logs", "whole"], ["PutRetentionPolicy"]]);
  },
);

testWithTools(
  "an interrupted replacement is stored as tainted, and finished before its old object goes",
  async () => {
    const first = "lifecycle { create_before_destroy = true }";
    await using scene = await cutOffScene(vpc("net", "10.1.0.0/16", `enable_dns_hostnames = true\n${first}`));
    await scene.run(APPLY);
    scene.configure(vpc("net", "10.2.0.0/16", `enable_dns_hostnames = true\n${first}`));
    assert.match((await scene.cutOff(1, { interrupt: true })).output, /The next apply finishes/);
    assert.deepEqual(await stored(scene), ["net deposed", "net tainted"]);
    await scene.run(APPLY);
    const order = scene.proxy.requests.map(actionOf).filter((action) => !/^(Describe|Get|List)/.test(action));
    assert.deepEqual([order, await stored(scene)], [["ModifyVpcAttribute", "DeleteVpc"], ["net"]]);
  },
);

testWithTools("a log never answers for another provider version, account or endpoint", async () => {
  await using scene = await cutOffScene(vpc("net", "10.1.0.0/16"));
  await scene.cutOff(1);
  const reasonWith = async (env) => {
    const { output } = await scene.run(["plan"], { env: { ...scene.env, ...env } });
    assert.match(output, /may already exist/);
    return output.replace(/\s+/g, " ");
  };
  await using other = await startFaultProxy(scene.moto.url);
  assert.match(await reasonWith({ AWS_ENDPOINT_URL: other.url }), /sends them elsewhere/);

  const body =
    "<GetUserResponse><GetUserResult><User><Arn>arn:aws:iam::999999999999:user/u</Arn></User></GetUserResult></GetUserResponse>";
  scene.proxy.rule = (request) =>
    actionOf(request) === "GetUser" ? { kind: "answer", status: 200, body } : undefined;
  assert.match(await reasonWith({}), /began in the account 123456789012, and this run is in 999999999999/);
  scene.proxy.rule = undefined;

  // The same program, installed under the next version's number.
  const version = providerVersion("aws");
  const packaged = `mirror/registry.opentofu.org/hashicorp/aws/99.0.0/${
    basename(dirname(providerExecutable("aws")))
  }`;
  await Deno.mkdir(scene.folder.join(packaged), { recursive: true });
  await Deno.symlink(
    providerExecutable("aws"),
    scene.folder.join(packaged, "terraform-provider-aws_v99.0.0"),
  );
  await scene.run(["init", "-upgrade", "-plugin-dir=mirror"]);
  assert.ok(
    (await reasonWith({})).includes(`began with version ${version} of the provider, and this run has 99.0.0`),
  );
});

testWithTools("a create whose answer was lost is named, looked up, and left to -in-doubt", async () => {
  await using scene = await cutOffScene(user("ada") + vpc("net", "10.1.0.0/16") + LOGS);
  await scene.cutOff(3, { lost: true });
  const { in_doubt: open, learnt } = await scene.recover();
  // Only this create can have made a log group with that generated name.
  assert.deepEqual(learnt.map(({ address, tainted }) => [address, tainted]), [[
    "aws_cloudwatch_log_group.logs",
    true,
  ]]);
  const byAddress = Object.fromEntries(open.map((doubt) => [doubt.address, doubt]));
  assert.deepEqual([byAddress["aws_iam_user.ada"].import, byAddress["aws_vpc.net"].import], [
    { id: "ada" },
    null,
  ]);
  assert.equal(byAddress["aws_vpc.net"].identifiers["tags.Name"], "one");
  assert.ok(Date.now() - Date.parse(byAddress["aws_vpc.net"].started_at) < 600_000);

  const { stdout, stderr } = await scene.run([...APPLY, "-in-doubt=stop"], { code: 1 });
  assert.deepEqual(stdout.match(/^aws_iam_user\.ada: .*/gm), ["aws_iam_user.ada: Refreshing state..."]);
  assert.match(stderr, /to = aws_iam_user\.ada\s+id = "ada"/);
  assert.deepEqual(scene.changes(), []);
  const { output } = await scene.run([...APPLY, "-in-doubt=adopt"]);
  assert.deepEqual(scene.changes(), ["CreateLogGroup", "CreateVpc", "DeleteLogGroup", "PutRetentionPolicy"]);
  assert.match(
    output,
    /Apply complete[^]*may have been left behind[^]*aws_vpc\.net\s+began .*tags\.Name = "one"/,
  );
  assert.deepEqual((await scene.recover()).in_doubt, []);
});

testWithTools("an interrupted create is finished although its object lacks an argument so far", async () => {
  await using scene = await cutOffScene(
    'resource "aws_iam_access_key" "key" {\n user = "ada"\n status = "Inactive"\n}',
  );
  await scene.call("iam", { Version: "2010-05-08", Action: "CreateUser", UserName: "ada" });
  await scene.cutOff(1, { interrupt: true });
  assert.deepEqual(await stored(scene), ["key tainted"]);
  await scene.run(APPLY);
  assert.deepEqual(scene.changes(), ["UpdateAccessKey"]);
  await scene.run(["plan", "-detailed-exitcode"]);
});

testWithTools("a later call whose answer was lost counts as done if AWS refuses to repeat it", async () => {
  await using scene = await cutOffScene(`
    resource "aws_iam_role" "worker" { assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] }) }
    resource "aws_iam_instance_profile" "worker" { role = aws_iam_role.worker.name }`);
  await using running = holdfast.start(scene.folder, APPLY, { env: scene.env });
  scene.proxy.rule = (request) =>
    actionOf(request) === "AddRoleToInstanceProfile"
      ? { kind: "hold-reply", after: () => running.killTree() }
      : undefined;
  assert.equal((await running.finished).signal, "SIGKILL");
  scene.proxy.rule = undefined;
  scene.changes();
  await scene.run(APPLY);
  assert.deepEqual(scene.changes(), ["AddRoleToInstanceProfile"]);
  await scene.run(["plan", "-detailed-exitcode"]);
});

testWithTools("a write-only value reaches no journal, even when the answer echoes it", async () => {
  const secret = "hush & <hush> hush";
  await using scene = await cutOffScene(`
    variable "secret" { ephemeral = true }
    resource "aws_ssm_parameter" "p" {
      name             = "p"
      type             = "SecureString"
      value_wo         = var.secret
      value_wo_version = 1
    }`);
  const echo = JSON.stringify({ Version: 1, Echo: secret });
  scene.proxy.once((request) => actionOf(request) === "PutParameter", {
    kind: "answer",
    status: 200,
    body: echo,
  });
  const reading = Promise.withResolvers();
  scene.proxy.rule = (request) =>
    actionOf(request) === "GetParameter" && (reading.resolve(), new Promise(() => {}));
  await using running = holdfast.start(scene.folder, [...APPLY, `-var=secret=${secret}`], { env: scene.env });
  await reading.promise;
  await running.killTree();
  const journal = scene.folder.read("terraform.tfstate.journal");
  const decoded = [...journal.matchAll(/"(?:body|planned)":"([^"]*)"/g)].map(([, text]) => atob(text));
  assert.ok(decoded.some((text) => text.includes(`"Echo":"${"*".repeat(secret.length)}"`)), decoded.join());
  assert.doesNotMatch(journal + decoded.join(), /hush/);
});

testWithTools(
  "an answer that arrives while the store is down waits in the spool, and is not passed on",
  async () => {
    await using scene = await cutOffScene(vpc("net", "10.1.0.0/16"));
    await using store = await startFaultProxy(scene.moto.url);
    await (await fetch(`${scene.moto.url}/states`, { method: "PUT" })).text();
    scene.folder.write({
      "backend.tf": `terraform {
      backend "s3" {
        bucket                      = "states"
        key                         = "state"
        use_lockfile                = true
        use_path_style              = true
        skip_credentials_validation = true
        skip_requesting_account_id  = true
        endpoints                   = { s3 = "${store.url}" }
      }
    }`,
    });
    await holdfast.init(scene.folder);
    const answered = scene.proxy.once((request) => actionOf(request) === "CreateVpc", {
      kind: "hold-reply",
      after: store.down,
    });
    await using running = holdfast.start(scene.folder, [...APPLY, "-lock=false"], { env: scene.env });
    await Promise.race([answered, running.finished.then(({ output }) => assert.fail(output))]);
    const spools = () =>
      readdirSync(scene.folder.join(".terraform")).filter((name) => name.endsWith(".spool"));
    await waitFor(() =>
      spools().some((name) => scene.folder.read(`.terraform/${name}`).includes('"answer"'))
    );
    await running.killTree();
    assert.equal(actionOf(scene.proxy.requests.at(-1)), "CreateVpc");
    store.up();
    await scene.run(APPLY);
    assert.deepEqual([scene.changes(), await stored(scene), spools()], [["CreateVpc"], ["net"], []]);
  },
);
