/** Where the real peers and providers are, and the environment that keeps them off the network. */
import { existsSync, readdirSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, join } from "node:path";
import {
  missingToolsets,
  PROJECT_DIR,
  PROVIDER_MIRROR,
  type ProviderName,
  toolPath,
  TOOLS_DIR,
} from "../../scripts/tools.ts";

export { PROJECT_DIR, PROVIDER_MIRROR };
export const TERRAFORM = toolPath("peers", "terraform");
export const TOFU = toolPath("peers", "tofu");

/** The one installed version of `hashicorp/NAME`. */
export function providerVersion(name: ProviderName): string {
  return readdirSync(join(PROVIDER_MIRROR, "registry.terraform.io", "hashicorp", name))[0]!;
}

export function providerExecutable(name: ProviderName): string {
  const version = providerVersion(name);
  const release = join(PROVIDER_MIRROR, "registry.terraform.io", "hashicorp", name, version);
  return join(release, readdirSync(release)[0]!, `terraform-provider-${name}_v${version}`);
}

/** A whole environment: no update checks, no instance metadata, no real cloud, none of the user's settings. */
export const SAFE_ENV: Readonly<Record<string, string>> = {
  ...Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) =>
      !/^(AWS|ARM|AZURE|BAO|VAULT|GOOGLE|CLOUDSDK|KUBE|KUBERNETES|TF|TOFU|HOLDFAST)_/.test(name)
    ),
  ),
  CHECKPOINT_DISABLE: "1",
  DENO_NO_UPDATE_CHECK: "1",
  MINIO_UPDATE: "off",
  ARM_USE_CLI: "false",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_ACCESS_KEY_ID: "testtest",
  AWS_SECRET_ACCESS_KEY: "testtest",
  AWS_REGION: "us-east-1",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  GCE_METADATA_HOST: "127.0.0.1:9",
  METADATA_SERVER_DETECTION: "none",
  HOLDFAST_CACHE_DIR: join(TOOLS_DIR, "cache"),
  NO_COLOR: "1",
  TF_CLI_ARGS: "-no-color",
  TF_CLI_CONFIG_FILE: join(PROJECT_DIR, "tests", "support", "offline.tfrc"),
  TF_IN_AUTOMATION: "1",
  TF_INPUT: "0",
};

/** A test that needs the peers, the providers or moto. Without them it is skipped, and its name says why. */
export function testWithTools(name: string, fn: (context: Deno.TestContext) => void | Promise<void>): void {
  const absent = missingToolsets().length > 0;
  Deno.test({
    name: absent ? `${name} (needs the tools that \`deno task test\` installs)` : name,
    ignore: absent,
    fn,
  });
}

/** A test of modes, symbolic links or replacing an open file. It does not exist on Windows, so is not skipped. */
export function testOnPosix(name: string, fn: () => void | Promise<void>): void {
  if (Deno.build.os !== "windows") Deno.test(name, fn);
}

/** As `testWithTools`, for a test that exists only on Linux. */
export function testOnLinux(name: string, fn: (context: Deno.TestContext) => void | Promise<void>): void {
  if (Deno.build.os === "linux") testWithTools(name, fn);
}

/** The browser that the variable CHROMIUM names, or the one on PATH. */
export const CHROMIUM = Deno.env.get("CHROMIUM") ??
  (Deno.env.get("PATH") ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);

/** As `testWithTools`, for a test that needs the browser too. */
export function testWithChromium(name: string, fn: (context: Deno.TestContext) => Promise<void>): void {
  const how = "needs Chromium: `apt-get install chromium`, or set CHROMIUM to its path";
  if (CHROMIUM) testWithTools(name, fn);
  else Deno.test({ name: `${name} (${how})`, ignore: true, fn });
}
