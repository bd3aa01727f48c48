/// <reference lib="dom" />
/** A team's day in Chromium. The page comes from one server, while the runs go to another on the same database. */
import assert from "node:assert/strict";
import { makeCertificates } from "../support/certificates.ts";
import { onFreePort } from "../support/free_port.ts";
import { holdfast, temporaryFolder, testWithChromium } from "../support/mod.ts";
import { launchChromium } from "./page_scene.ts";
import { storeMaker } from "./stores.ts";

const ADMIN = "correct-horse-battery-staple";
const freshStore = storeMaker();

const CONFIG = `
  variable "size" { default = 1 }
  variable "command" { default = "true" }
  resource "random_password" "db" { length = 20 }
  resource "terraform_data" "web" {
    count = var.size
    input = {
      size   = var.size
      json   = nonsensitive(jsonencode({ dsn = random_password.db.result }))
      base64 = nonsensitive(base64encode("x\${random_password.db.result}"))
      url    = nonsensitive(urlencode(random_password.db.result))
    }
  }
  resource "terraform_data" "setup" {
    triggers_replace = var.command
    provisioner "local-exec" { command = var.command }
  }`;

testWithChromium("the page of two servers on PostgreSQL, over TLS, in Chromium", async (t) => {
  const [{ ca, server: pair }, store] = await Promise.all([
    makeCertificates("nobody"),
    freshStore("postgres"),
  ]);
  await using folder = await temporaryFolder({ ...pair, ca, "main.tf": CONFIG });
  await using stack = new AsyncDisposableStack();
  const start = async (port: number) => {
    const args = [
      "serve",
      `-listen=127.0.0.1:${port}`,
      `-store=${store.spec}`,
      "-tls-cert=cert",
      "-tls-key=key",
    ];
    const running = stack.use(
      holdfast.start(folder, args, { env: { ...store.env, HOLDFAST_SERVER_TOKEN: ADMIN } }),
    );
    await running.waitForOutput("Serving");
    return { running, port, url: `https://localhost:${port}` };
  };
  const [shown, other] = await Promise.all([onFreePort(start), onFreePort(start)]);
  const trust = { SSL_CERT_FILE: folder.join("ca") };
  const token = async (...args: string[]) => {
    const env = { ...trust, HOLDFAST_SERVER_TOKEN: ADMIN };
    return (await holdfast.run(folder, ["token", ...args, `-server=${other.url}`], { env })).stdout.trim();
  };
  const [ci, visitor] = await Promise.all([
    token("create", "-write=team/", "ci"),
    token("create", "-read=x", "visitor"),
  ]);
  const env = { ...trust, USER: "ann", TF_HTTP_USERNAME: "ann", TF_HTTP_PASSWORD: ci };
  const apply = (
    ...variables: string[]
  ) => ["apply", "-auto-approve", ...variables.map((each) => `-var=${each}`)];

  await using browser = await launchChromium();
  const open = async (password: string) => {
    const context = await browser.newContext({
      httpCredentials: { username: "any", password },
      ignoreHTTPSErrors: true,
      permissions: ["clipboard-read", "clipboard-write"],
      viewport: { width: 390, height: 800 },
    });
    context.setDefaultTimeout(30_000);
    return await context.newPage();
  };
  const page = await open(ci);
  const follow = (name: string | RegExp) => page.getByRole("link", { name }).first().click();
  const shows = async (pattern: RegExp) => {
    await page.locator("main", { hasText: pattern }).waitFor();
    // The text can be there before the style sheet is.
    await page.waitForLoadState();
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${page.url()} is too wide`,
    );
  };
  const summary = `${shown.url}/summary?state=team/app`;

  await t.step(
    "the copied backend block works, and a run shows its provisioner and then its failure",
    async () => {
      await page.goto(shown.url);
      await page.getByRole("button", { name: "Copy" }).click();
      await page.getByText("Copied.").waitFor();
      const block = await page.evaluate(() => navigator.clipboard.readText());
      folder.write({
        "backend.tf": block.replaceAll(`${shown.url}/state/NAME`, `${other.url}/state/team/app`),
      });
      await holdfast.init(folder, [], { env });
      const command = "command=until [ -e open ]; do sleep 0.1; done; echo no route to host; exit 1";
      await using failing = holdfast.start(folder, apply(command), { env });
      await follow("apply running");
      await shows(/2 of 3 done[^]*provisioning/);
      folder.write({ open: "" });
      await shows(/1 error[^]*no route to host[^]*A provisioner failed/);
      await failing.finished;
      await page.goto(summary);
      await shows(/apply failed[^]*local-exec provisioner error[^]*ann@\S+ token ci/);
    },
  );

  await t.step(
    "a search leads to a resource's history, whose values hide every form of the password",
    async () => {
      await holdfast.run(folder, apply("size=2"), { env });
      const { resources } = JSON.parse((await holdfast.run(folder, ["state", "pull"], { env })).stdout);
      await follow("Search");
      await page.getByRole("searchbox").fill(
        resources.find(({ name }) => name === "web").instances[0].attributes.id,
      );
      await page.keyboard.press("Enter");
      await follow("terraform_data.web[0]");
      await shows(/2 changes[^]*Version 2[^]*apply succeeded[^]*Version 1[^]*apply failed/);
      await follow("Show all values");
      await shows(/input\.size/);
      const copies = await page.getByRole("row", { name: /(in|out)put\.(json|base64|url)/ }).allInnerTexts();
      assert.deepEqual(copies.map((row) => /sensitive\s*$/.test(row)), Array(6).fill(true));
    },
  );

  await t.step("stepping to an older version keeps the filter", async () => {
    await page.goto(`${shown.url}/resources?state=team/app&version=2&q=web`);
    await follow("Older");
    await shows(/Resources of version 1/);
    assert.deepEqual(await page.locator(".items code").allInnerTexts(), ["terraform_data.web[0]"]);
  });

  await t.step(
    "a restore is refused once the state has moved, and a double click stores one version",
    async () => {
      await page.goto(`${shown.url}/restore?state=team/app&version=1`);
      await holdfast.run(folder, apply("size=7"), { env });
      const button = page.getByRole("button", { name: "Restore version 1" });
      await button.click();
      await shows(/Nothing was restored[^]*6 removed/);
      await button.dblclick({ delay: 5 });
      await shows(/Version 1 was restored/);
      await page.reload();
      assert.equal(await page.getByText("restored from 1").count(), 1);
    },
  );

  await t.step("an interrupted destroy and a deleted state say what they are", async () => {
    await holdfast.run(folder, apply(), { env });
    folder.write({
      "main.tf": CONFIG.replace("{ command = var.command }", '{\n when = destroy\n command = "sleep 60"\n }'),
    });
    await using destroy = holdfast.start(folder, ["destroy", "-auto-approve"], { env });
    await destroy.waitForOutput("Executing");
    destroy.signal("SIGINT");
    await destroy.finished;
    await page.request.delete(`${other.url}/state/team/app`, { headers: { authorization: `Bearer ${ci}` } });
    await page.goto(summary);
    await shows(/This state was deleted[^]*token ci[^]*destroy interrupted/);
  });

  await t.step("another token sees nothing of the state, and no page once it is revoked", async () => {
    const outside = await open(visitor);
    assert.equal((await outside.goto(summary))!.status(), 403);
    await outside.goto(shown.url);
    assert.doesNotMatch(await outside.locator("main").innerText(), /team\/app/);
    await token("revoke", "visitor");
    const refused = await outside.request.get(shown.url);
    assert.deepEqual([refused.status(), /TF_HTTP_PASSWORD/.test(await refused.text())], [401, true]);
  });

  await t.step("the page says when its server is gone, and catches up when it is back", async () => {
    await shown.running.killTree();
    await page.getByText("Out of date").waitFor();
    await holdfast.run(folder, apply(), { env });
    await start(shown.port);
    await page.getByText("Out of date").waitFor({ state: "detached" });
    await shows(/Browse the current state/);
    assert.equal((await page.request.get(`${shown.url}/readyz`)).status(), 200);
  });
});
