/** The flags and the text of `test`, and what `init` and `validate` do with test files. */
import assert from "node:assert/strict";
import { holdfast, PROVIDER_MIRROR, temporaryFolder, testOnPosix, testWithTools } from "../support/mod.ts";
import { asserts, eventsIn, keptStates, LOGGING_MODULE, override, run, STATES } from "./scene.ts";

const MAIN = `
variable "size" { default = 1 }
variable "secret" {
  default   = "hush"
  sensitive = true
}
resource "terraform_data" "a" { input = var.size }
`;

Deno.test("the text is Terraform's, and a failed assertion shows its values but no secret", async () => {
  await using folder = await temporaryFolder({
    "main.tf": MAIN,
    "checks/a.tftest.hcl": `\uFEFF${run("good")}${
      run("bad", asserts('var.size == 2 && var.secret != ""', "a <b> \\u001b"))
    }`.replaceAll("\n", "\r\n"),
    "checks/b.tftest.hcl": "not read",
  });
  const args = ["test", "-test-directory=checks/", "-filter=./checks/a.tftest.hcl", "-junit-xml=out.xml"];
  const { stdout, stderr } = await holdfast.run(folder, args, { code: 1 });
  assert.equal(
    stdout,
    'checks/a.tftest.hcl... in progress\n  run "good"... pass\n  run "bad"... fail\nchecks/a.tftest.hcl... tearing down\n' +
      "checks/a.tftest.hcl... fail\n\nFailure! 1 passed, 1 failed.\n",
  );
  assert.match(stderr, /var\.size is 1\n +var\.secret has a sensitive value/);
  assert.match(folder.read("out.xml"), /message="1 of 1 assertions failed: a &#60;b&#62; \uFFFD"/);
  assert.equal(folder.exists(STATES), false);
});

Deno.test("-verbose shows a plan or a state, also as JSON, and -var wins over the test folder's files", async () => {
  await using folder = await temporaryFolder({
    "main.tf": MAIN,
    "tests/a.auto.tfvars": "size = 5",
    "tests/a.tftest.hcl": run("planned", "command = plan") + run("applied"),
  });
  const { stdout } = await holdfast.run(folder, ["test", "-verbose"]);
  assert.match(
    stdout,
    /terraform_data\.a will be created[^]*run "applied"[^]*# terraform_data\.a:[^]*output += 5/,
  );
  const events = eventsIn((await holdfast.run(folder, ["test", "-verbose", "-json", "-var=size=6"])).stdout);
  assert.equal(events.find((each) => each.test_plan).test_plan.resource_changes[0].change.after.input, "6");
  assert.equal(events.find((each) => each.test_state).test_state.root_module.resources[0].values.output, "6");
});

Deno.test("-json-into keeps the text, and writes the events that -json prints", async () => {
  await using folder = await temporaryFolder({
    "main.tf": MAIN,
    "a.tftest.hcl": run("good") + run("bad", asserts("var.size == 2")),
  });
  const test = (...flags: string[]) => holdfast.run(folder, ["test", ...flags], { code: 1 });
  const [text, json, both] = [await test(), await test("-json"), await test("-json-into=events")];
  assert.deepEqual([both.stdout, both.stderr], [text.stdout, text.stderr]);
  const messagesIn = (lines: string) => eventsIn(lines).map((event) => `${event.type} ${event["@message"]}`);
  assert.deepEqual(messagesIn(folder.read("events")), messagesIn(json.stdout));
});

Deno.test("a test opens neither the backend nor the state", async () => {
  await using folder = await temporaryFolder({
    "main.tf": `${MAIN}terraform {\nbackend "local" { path = "real.tfstate" }\n}`,
    "real.tfstate": "not a state",
    "a.tftest.hcl": run("applied"),
  });
  await holdfast.run(folder, ["test"]);
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name).sort(), [
    "a.tftest.hcl",
    "main.tf",
    "real.tfstate",
  ]);
  assert.equal(folder.read("real.tfstate"), "not a state");
});

Deno.test("validate names each mistake in a test file, of which init only warns", async () => {
  const mistakes = {
    'Duplicate run block "a"': run("a") + run("a"),
    "Invalid command": run("a", "command = destroy"),
    "Invalid expect_failures": run("a", "expect_failures = [local.a]"),
    "Invalid override target": override("data", "terraform_data.a"),
    "Missing provider definition for tls.x": run("a", "providers = { tls = tls.x }"),
    "Version constraints are not allowed in test files": 'provider "tls" { version = "1" }',
    "Cannot read the mock files": 'mock_provider "tls" { source = "./none" }',
    "Incompatible plan options": run("a", "plan_options {\nmode = refresh-only\nrefresh = false\n}"),
    "Unsupported argument": run("a", "skip_cleanup = true"),
  };
  const files = Object.values(mistakes).map((text, index) => [`tests/${index}.tftest.hcl`, text]);
  await using folder = await temporaryFolder({ "main.tf": MAIN, ...Object.fromEntries(files) });
  const { diagnostics } = JSON.parse((await holdfast.run(folder, ["validate", "-json"], { code: 1 })).stdout);
  assert.deepEqual(diagnostics.map(({ summary }) => summary), Object.keys(mistakes));
  await holdfast.run(folder, ["validate", "-no-tests"]);
  assert.match((await holdfast.run(folder, ["init"])).stderr, /Warning: Invalid command/);
  assert.match(
    (await holdfast.run(folder, ["test", "-test-directory=../up"], { code: 1 })).stderr,
    /Invalid testing directory/,
  );
});

testWithTools(
  "init installs the modules and providers of runs, and validate checks those modules",
  async () => {
    await using source = await temporaryFolder({
      "main.tf": 'module "pet" { source = "./pet" }\noutput "id" { value = module.pet.id }',
      "pet/main.tf": 'resource "random_pet" "p" {}\noutput "id" { value = random_pet.p.id }',
    });
    await using folder = await temporaryFolder({
      "broken/main.tf": 'output "a" { value = var.none }',
      "more/a.tftest.hcl": run(
        "far",
        `module { source = ${JSON.stringify(source.path)} }`,
        asserts('output.id != ""'),
      ),
    });
    const flag = "-test-directory=more";
    assert.match((await holdfast.run(folder, ["test", flag], { code: 1 })).stderr, /Module not installed/);
    await holdfast.init(folder, [flag]);
    assert.ok(folder.exists(".terraform/modules/test.more.a.far/pet/main.tf"));
    await holdfast.run(folder, ["test", flag]);
    Deno.removeSync(folder.join(".terraform.lock.hcl"));
    await holdfast.run(folder, ["providers", "lock", flag, `-fs-mirror=${PROVIDER_MIRROR}`]);
    assert.match(folder.read(".terraform.lock.hcl"), /hashicorp\/random/);
    folder.write({ "b.tftest.hcl": run("near", 'module { source = "./broken" }') });
    assert.match(
      (await holdfast.run(folder, ["validate", flag], { code: 1 })).stderr,
      /undeclared input variable/,
    );
  },
);

testOnPosix("parallel runs overlap, and one that reads another waits for it", async () => {
  const logging = (name: string, value: string, gate: string) =>
    run(name, `state_key = "${name}"`, `variables {\nname = ${value}\ngate = "${gate}"\n}`);
  await using folder = await temporaryFolder({
    "main.tf": LOGGING_MODULE,
    "a.tftest.hcl":
      `test { parallel = true }\n${logging("a", '"a"', "began-b")}${logging("b", '"b"', "began-a")}` +
      logging("c", '"c${run.a.name}"', "."),
  });
  await holdfast.run(folder, ["test"]);
  assert.match(folder.read("destroyed"), /^ca\n(a\nb|b\na)\n$/);
});

testWithTools(
  "a mock never stands in for the destroy of a real object, nor a real provider for a mock's",
  async () => {
    const overridden = override("resource", "local_file.f");
    await using folder = await temporaryFolder({
      "main.tf": 'variable "name" {}\nresource "local_file" "f" {\nfilename = var.name\ncontent = "text"\n}',
      "mine": "text",
      "a.tftest.hcl":
        `variables { name = "made" }\nmock_provider "local" { alias = "fake" }\n${
          run("real", asserts("fileexists(var.name)"))
        }` +
        run("mocked", "providers = { local = local.fake }"),
      "b.tftest.hcl": `variables { name = "mine" }\n${
        run(
          "mocked",
          override(
            "resource",
            "local_file.f",
            'values = { id = sha1("text"), file_permission = "0644", directory_permission = "0755" }',
          ),
        )
      }${run("real")}`,
      "c.tftest.hcl":
        `variables { name = "later" }\n${run("mocked", overridden, asserts("!fileexists(var.name)"))}` +
        run("real", asserts("fileexists(var.name)")) + run("again", overridden),
    });
    await holdfast.init(folder);
    await holdfast.run(folder, ["test"]);
    assert.deepEqual(["made", "mine", "later"].map(folder.exists), [false, true, false]);
    assert.deepEqual(keptStates(folder), []);
  },
);

testWithTools(
  "a mock needs none of its provider's arguments, may have for_each, and keeps override_during = apply",
  async () => {
    await using folder = await temporaryFolder({
      "main.tf": `
      provider "restapi" {
        alias    = "each"
        for_each = toset(["a"])
        uri      = "http://127.0.0.1:9"
      }
      resource "restapi_object" "o" {
        provider = restapi.each["a"]
        path     = "/"
        data     = "{}"
      }`,
      "a.tftest.hcl": `
      variables { keys = ["a"] }
      mock_provider "restapi" {
        alias           = "each"
        for_each        = toset(var.keys)
        override_during = apply
      }
      ${run("applied", 'state_key = "a"', asserts("length(restapi_object.o.id) == 8"))}
      ${run("planned", "command = plan", asserts("length(restapi_object.o.id) == 8"))}`,
    });
    await holdfast.init(folder);
    const { output } = await holdfast.run(folder, ["test"], { code: 1 });
    assert.match(output, /"applied"\.\.\. pass[^]*"planned"\.\.\. fail/);
    assert.match(output, /Unknown condition value/);
  },
);
