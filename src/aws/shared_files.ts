/** Finds the selected profile in the shared files: `~/.aws/config`, `~/.aws/credentials`, or those named instead. */
import { fail, messageOf } from "../diagnostics/mod.ts";
import type { ProfileSettings } from "./credential_settings.ts";
import { parseIni, type Section } from "./ini.ts";

/** The selected profile, as the files are now. */
export interface Profile {
  readonly name: string;
  /** Empty if no file has the profile. */
  readonly values: Section;
  /** Every section of the files, by its heading in a config file: `profile NAME`, `sso-session NAME` and so on. */
  readonly sections: ReadonlyMap<string, Section>;
  /** Whether the user has asked to ignore the endpoints in the environment and in the files. */
  readonly ignoresEndpoints: boolean;
  /** `service` is its key in a `services` section, such as `route_53`. */
  endpoint(service: string): string | undefined;
}

async function readIfPresent(path: string): Promise<string> {
  try {
    return await Deno.readTextFile(path);
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound || thrown instanceof Deno.errors.NotADirectory) return "";
    // A container's user often has a home folder that is not its own, and credentials from elsewhere.
    if (thrown instanceof Deno.errors.PermissionDenied) return "";
    return fail("Cannot read an AWS settings file", `Reading ${path}: ${messageOf(thrown)}`);
  }
}

/** `[default]` is short for `[profile default]`, and is ignored in a file that has both. */
async function readConfigFile(path: string): Promise<[string, Section][]> {
  const sections = parseIni(await readIfPresent(path));
  const short = sections.get("default");
  if (short && !sections.has("profile default")) sections.set("profile default", short);
  return [...sections];
}

/** A credentials file names its profiles without the prefix, and a heading that has it is ignored. */
async function readCredentialsFile(path: string): Promise<[string, Section][]> {
  return [...parseIni(await readIfPresent(path))]
    .filter(([heading]) => !heading.startsWith("profile "))
    .map(([heading, section]) => [`profile ${heading}`, section]);
}

/** Setting by setting, a later file outranks an earlier one, and a credentials file outranks a config file. */
async function readSections(
  { configFiles, credentialsFiles }: ProfileSettings,
): Promise<Map<string, Section>> {
  const files = await Promise.all([
    ...configFiles.map(readConfigFile),
    ...credentialsFiles.map(readCredentialsFile),
  ]);
  const sections = new Map<string, Section>();
  for (const [heading, section] of files.flat()) {
    sections.set(heading, { ...sections.get(heading), ...section });
  }
  return sections;
}

export async function readProfile(settings: ProfileSettings): Promise<Profile> {
  const { env, configFiles, credentialsFiles } = settings;
  const name = settings.profile || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || "default";
  const sections = await readSections(settings);
  const values = sections.get(`profile ${name}`) ?? {};
  const needed = settings.profile !== undefined || !(settings.keys || env.AWS_ACCESS_KEY_ID);
  if (name !== "default" && needed && !sections.has(`profile ${name}`)) {
    fail(
      "Unknown AWS profile",
      `The profile "${name}" is in none of ${[...credentialsFiles, ...configFiles].join(", ")}.`,
    );
  }
  const ignored = env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS ?? values.ignore_configured_endpoint_urls;
  const ignoresEndpoints = ignored?.toLowerCase() === "true";
  return {
    name,
    values,
    sections,
    ignoresEndpoints,
    endpoint: (service: string): string | undefined =>
      ignoresEndpoints
        ? undefined
        : sections.get(`services ${values.services}`)?.[`${service}.endpoint_url`] ?? values.endpoint_url,
  };
}
