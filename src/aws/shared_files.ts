import { fail, messageOf } from "../diagnostics/mod.ts";
import type { ProfileSettings } from "./credential_settings.ts";

/** The selected profile of the AWS config and credentials files, as they are now. */
export interface Profile {
  /** Empty if no file has the profile. */
  readonly values: Readonly<Record<string, string | undefined>>;
  /** What makes the SDK read the same. */
  readonly source: { readonly profile: string; readonly filepath: string; readonly configFilepath: string };
  /** Every profile by its name, for following `source_profile`. */
  readonly sections: Readonly<Record<string, Profile["values"] | undefined>>;
  /** Whether endpoints in the environment and in the files count for nothing. */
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

/** The SDK takes one file of each kind, so it is given the text of all under a made-up name. */
async function joined(paths: readonly string[]): Promise<string> {
  const name = `holdfast-${JSON.stringify(paths)}`;
  const { externalDataInterceptor } = await import("@smithy/core/config");
  const texts = await Promise.all(paths.map(readIfPresent));
  externalDataInterceptor.interceptFile(name, texts.join("\n"));
  return name;
}

export async function readProfile(settings: ProfileSettings): Promise<Profile> {
  const { env, configFiles, credentialsFiles } = settings;
  const named = settings.profile || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE;
  const [filepath, configFilepath] = await Promise.all([joined(credentialsFiles), joined(configFiles)]);
  const source = { profile: named || "default", filepath, configFilepath };
  const { parseKnownFiles } = await import("@smithy/core/config");
  const sections = await parseKnownFiles(source);
  const values = sections[source.profile] ?? {};
  const needed = settings.profile !== undefined || !(settings.keys || env.AWS_ACCESS_KEY_ID);
  if (source.profile !== "default" && needed && !sections[source.profile]) {
    fail(
      "Unknown AWS profile",
      `The profile "${named}" is in none of ${[...credentialsFiles, ...configFiles].join(", ")}.`,
    );
  }
  const ignored = env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS ?? values.ignore_configured_endpoint_urls;
  const ignoresEndpoints = ignored?.toLowerCase() === "true";
  return {
    values,
    source,
    sections,
    ignoresEndpoints,
    endpoint: (service: string): string | undefined =>
      ignoresEndpoints
        ? undefined
        : sections[`services.${values.services}`]?.[`${service}.endpoint_url`] ?? values.endpoint_url,
  };
}
