/** The arguments and `ARM_*` variables that say how to log in, as Terraform and OpenTofu document them. */
import { readFileSync } from "node:fs";
import { decodeText, messageOf } from "../diagnostics/mod.ts";
import { type Arguments, type AttributeSchema, BOOL, STRING } from "../values/mod.ts";

/** Each text argument, and the variables that stand in for it, in order. */
const LOGIN_TEXTS = {
  environment: ["ARM_ENVIRONMENT"],
  metadata_host: ["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"],
  subscription_id: ["ARM_SUBSCRIPTION_ID"],
  tenant_id: ["ARM_TENANT_ID"],
  client_id: ["ARM_CLIENT_ID"],
  client_id_file_path: ["ARM_CLIENT_ID_FILE_PATH"],
  client_secret: ["ARM_CLIENT_SECRET"],
  client_secret_file_path: ["ARM_CLIENT_SECRET_FILE_PATH"],
  client_certificate: ["ARM_CLIENT_CERTIFICATE"],
  client_certificate_path: ["ARM_CLIENT_CERTIFICATE_PATH"],
  client_certificate_password: ["ARM_CLIENT_CERTIFICATE_PASSWORD"],
  oidc_token: ["ARM_OIDC_TOKEN"],
  oidc_token_file_path: ["ARM_OIDC_TOKEN_FILE_PATH"],
  oidc_request_url: ["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"],
  oidc_request_token: ["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"],
  ado_pipeline_service_connection_id: [
    "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
    "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
    "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
  ],
  /** OpenTofu's name for the argument above. */
  ado_service_connection_id: [],
  msi_endpoint: ["ARM_MSI_ENDPOINT"],
} as const;

export const LOGIN_FLAGS = {
  use_oidc: "ARM_USE_OIDC",
  use_aks_workload_identity: "ARM_USE_AKS_WORKLOAD_IDENTITY",
  use_msi: "ARM_USE_MSI",
  use_cli: "ARM_USE_CLI",
} as const;

/** For the schema of a block that logs in. */
export const LOGIN_ATTRIBUTES: readonly [string, AttributeSchema][] = Object.keys({
  ...LOGIN_TEXTS,
  ...LOGIN_FLAGS,
})
  .map((name) => [name, { type: name in LOGIN_FLAGS ? BOOL : STRING, optional: true }]);

type TextName = keyof typeof LOGIN_TEXTS;

/** A flag from the block, or else from `variable`, where Go's spellings such as `1` and `F` count too. */
export function flagOf(given: Arguments, name: string, variable: string, fallback: boolean = false): boolean {
  if (given.has(name)) return given.flag(name);
  const text = given.env[variable] || String(fallback);
  if (!/^(1|t|true|0|f|false)$/i.test(text)) {
    given.refuse(`${variable} is "${text}". It must be true or false.`);
  }
  return /^[1t]/i.test(text);
}

/** Reads the log-in settings. A setting is read, and so can be refused, only if the chosen method needs it. */
export class AzureLoginSettings {
  readonly given: Arguments;

  constructor(given: Arguments) {
    this.given = given;
  }

  text(name: TextName): string | undefined {
    return this.given.text(name, ...LOGIN_TEXTS[name])?.trim() || undefined;
  }

  url(name: TextName): string | undefined {
    return this.given.url(name, LOGIN_TEXTS[name]);
  }

  flag(name: keyof typeof LOGIN_FLAGS): boolean {
    return flagOf(this.given, name, LOGIN_FLAGS[name], name === "use_cli");
  }

  /** `problem` continues a sentence that begins with the setting's name. */
  refuse(name: TextName, problem: string): never {
    return this.given.refuse(`"${name}" (or ${LOGIN_TEXTS[name][0]}) ${problem}.`);
  }

  /** The bytes of the file that the setting names, or else of the file at `fallback`. */
  file(name: TextName, fallback?: string): Uint8Array | undefined {
    const path = this.text(name) ?? fallback;
    try {
      return path ? readFileSync(this.given.resolve(path)) : undefined;
    } catch (thrown) {
      return this.refuse(name, `cannot be read: ${messageOf(thrown)}`);
    }
  }

  /** A setting that may be given itself, in a file, or in both ways if they agree. */
  textOrFile(name: "client_id" | "client_secret" | "oidc_token", fallbackPath?: string): string | undefined {
    const [direct, fileName] = [this.text(name), `${name}_file_path`] as const;
    const bytes = this.file(fileName, direct ? undefined : fallbackPath);
    if (!bytes) return direct;
    const text = decodeText(bytes, `The file in "${fileName}"`).trim();
    if (text === "") this.refuse(fileName, "names an empty file");
    if (direct && direct !== text) this.refuse(name, `differs from the file in "${fileName}". Keep one`);
    return text;
  }
}
