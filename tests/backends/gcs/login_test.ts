/** The ways to log in. Commands run as processes, whose proxy and metadata server are the stand-in. */
import assert from "node:assert/strict";
import { openObjectStore } from "../../../src/storage/mod.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { ApiError, BUCKET } from "../../support/fake_gcs.ts";
import { type FakeGoogle, startFakeGoogle } from "../../support/fake_google.ts";
import { OIDC_TOKEN, serviceAccountKey, USER_FILE } from "../../support/fake_google_login.ts";
import { type Cli, holdfast, temporaryFolder, testWithTools, tofu } from "../../support/mod.ts";
import { openRequest } from "../../support/store.ts";
import { failureOf, type Settings } from "../settings.ts";
import { sceneTest } from "./scene.ts";

interface Way {
  readonly settings?: object;
  readonly env?: Record<string, string>;
  /** The content of the file `login.json`. */
  readonly file?: object;
  readonly principal?: string;
}

const key = (name: string) => JSON.stringify(serviceAccountKey(name));
const impersonationUrl = (name: string) =>
  `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${name}:generateAccessToken`;
const FROM_FILE = { GOOGLE_APPLICATION_CREDENTIALS: "login.json" };
const FEDERATED = {
  type: "external_account",
  audience: "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/oidc",
  subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
  token_url: "https://sts.googleapis.com/v1/token",
};

const WAYS: Record<string, () => Way> = {
  "a token, which wins over a key": () => ({
    settings: { credentials: key("robot") },
    env: { GOOGLE_OAUTH_ACCESS_TOKEN: "token" },
    principal: "holder",
  }),
  "the backend's own key, which wins over the provider's": () => ({
    env: { GOOGLE_BACKEND_CREDENTIALS: key("backend"), GOOGLE_CREDENTIALS: key("provider") },
    principal: "backend@example.test",
  }),
  "a user's file, through delegates": () => ({
    settings: {
      credentials: "login.json",
      impersonate_service_account: "state@example.test",
      impersonate_service_account_delegates: ["between@example.test"],
    },
    file: USER_FILE,
    principal: "user > between@example.test > state@example.test",
  }),
  "gcloud's file for an impersonated account": () => ({
    env: FROM_FILE,
    file: {
      type: "impersonated_service_account",
      source_credentials: USER_FILE,
      service_account_impersonation_url: impersonationUrl("state@example.test"),
    },
    principal: "user > state@example.test",
  }),
  "an OIDC token in a file": () => ({
    env: FROM_FILE,
    file: { ...FEDERATED, credential_source: { file: "oidc" } },
    principal: "federated",
  }),
  "an OIDC token from a URL, with a service account": () => ({
    env: FROM_FILE,
    file: {
      ...FEDERATED,
      service_account_impersonation_url: impersonationUrl("ci@example.test"),
      credential_source: {
        url: "https://issuer.example.test/oidc",
        headers: { Authorization: "Bearer job" },
        format: { type: "json", subject_token_field_name: "value" },
      },
    },
    principal: "federated > ci@example.test",
  }),
  "an OIDC token from a program": () => ({
    env: { ...FROM_FILE, GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES: "1" },
    file: { ...FEDERATED, credential_source: { executable: { command: "cat answer.json" } } },
    principal: "federated",
  }),
  "keys of AWS": () => ({
    env: FROM_FILE,
    file: {
      ...FEDERATED,
      subject_token_type: "urn:ietf:params:aws:token-type:aws4_request",
      credential_source: {
        environment_id: "aws1",
        regional_cred_verification_url: "https://sts.{region}.example.test?Action=GetCallerIdentity",
      },
    },
    principal: "federated",
  }),
  "a workforce user's file": () => ({
    env: FROM_FILE,
    file: {
      ...USER_FILE,
      type: "external_account_authorized_user",
      token_url: "https://sts.googleapis.com/v1/oauthtoken",
    },
    principal: "user",
  }),
  "the metadata server": () => ({ principal: "machine" }),
  "a key of another universe": () => ({
    settings: { universe_domain: "example.test" },
    env: FROM_FILE,
    file: { ...serviceAccountKey("robot"), universe_domain: "example.test" },
    principal: "robot@example.test",
  }),
};

/** Runs `init` on the default endpoint. Returns who called which host. */
async function callers(google: FakeGoogle, cli: Cli, { settings, env, file = {} }: Way) {
  await using folder = await temporaryFolder({
    "main.tf.json": JSON.stringify({ terraform: { backend: { gcs: { bucket: BUCKET, ...settings } } } }),
    "login.json": JSON.stringify(file),
    oidc: OIDC_TOKEN,
    "answer.json": JSON.stringify({
      version: 1,
      success: true,
      token_type: FEDERATED.subject_token_type,
      id_token: OIDC_TOKEN,
    }),
  });
  // OpenTofu looks for gcloud's file only in the home folder.
  const home = cli === tofu && { HOME: folder.path };
  const { stderr } = await cli.run(folder, ["init"], { env: { ...google.env, ...home, ...env } });
  assert.equal(stderr, "");
  return [...new Set(google.calls.splice(0).map(({ principal, url }) => `${principal} at ${url.hostname}`))];
}

for (const [name, way] of Object.entries(WAYS)) {
  testWithTools(`gcs: holdfast and OpenTofu log in alike with ${name}`, async () => {
    await using google = await startFakeGoogle();
    const { principal, settings: { universe_domain = "googleapis.com" } = {} } = way();
    for (const cli of [holdfast, tofu]) {
      assert.deepEqual(
        await callers(google, cli, way()),
        [`${principal} at storage.${universe_domain}`],
        cli.name,
      );
    }
  });
}

testWithTools("gcs: the variables that turn on the library's log print no token", async () => {
  await using google = await startFakeGoogle();
  const env = { GOOGLE_CREDENTIALS: key("robot"), GOOGLE_SDK_NODE_LOGGING: "*", DEBUG: "*" };
  assert.deepEqual(await callers(google, holdfast, { env }), [
    "robot@example.test at storage.googleapis.com",
  ]);
});

testWithTools("gcs: an external account presents its certificate, through the proxy", async () => {
  await using google = await startFakeGoogle();
  const { ca, client } = await makeCertificates("workload");
  await using folder = await temporaryFolder({ ca, ...client });
  const workload = { cert_path: folder.join("cert"), key_path: folder.join("key") };
  folder.write({ "config.json": JSON.stringify({ cert_configs: { workload } }) });
  google.login.clientAuthority = ca;
  const logIn = (certificate: object, more = {}) =>
    callers(google, holdfast, {
      env: { ...FROM_FILE, GOOGLE_API_CERTIFICATE_CONFIG: folder.join("config.json") },
      file: {
        ...FEDERATED,
        subject_token_type: "urn:ietf:params:oauth:token-type:mtls",
        token_url: "https://sts.mtls.googleapis.com/v1/token",
        credential_source: { certificate },
        ...more,
      },
    });
  const named = {
    certificate_config_location: folder.join("config.json"),
    trust_chain_path: folder.join("ca"),
  };
  assert.deepEqual(await logIn(named), ["CN=workload < CN=test authority at storage.googleapis.com"]);
  const service_account_impersonation_url = impersonationUrl("ci").replace(".google", ".mtls.google");
  assert.deepEqual(
    await logIn({ use_default_certificate_config: true }, { service_account_impersonation_url }),
    ["CN=workload > ci at storage.googleapis.com"],
  );
});

testWithTools("gcs: holdfast and OpenTofu send an emulator no credentials", async () => {
  await using google = await startFakeGoogle();
  google.login.principalOf = (headers) => headers.get("authorization") ?? "nobody";
  const env = { STORAGE_EMULATOR_HOST: new URL(google.url).host };
  const custom = { access_token: "token", storage_custom_endpoint: "https://custom.test/storage/v1/" };
  for (const cli of [holdfast, tofu]) {
    assert.deepEqual(await callers(google, cli, { env }), ["nobody at 127.0.0.1"]);
    assert.deepEqual(await callers(google, cli, { env, settings: custom }), ["nobody at custom.test"]);
  }
});

sceneTest("an emulator's words for a missing object and a failed condition count", async (scene) => {
  scene.google.login.principalOf = () => "nobody";
  const answer = scene.gcs.answer.bind(scene.gcs);
  scene.gcs.answer = (...request) => {
    try {
      return answer(...request);
    } catch ({ code }) {
      const words = code === 404 ? "Not Found" : "Precondition Failed";
      throw new ApiError(code, words, words);
    }
  };
  const env = { STORAGE_EMULATOR_HOST: scene.google.url };
  const backend = (await scene.open({ storage_custom_endpoint: "" }, env)).backend("default");
  await using writer = await backend.open(openRequest());
  assert.equal((await writer.read()).state, undefined);
  await using store = await openObjectStore(`gs://${BUCKET}/server`, { env, dir: "." });
  assert.equal(await store.put("holdfast-store.json", new Uint8Array(), null), undefined);
}, 0);

/** A user whose tokens come straight from the stand-in. */
const userAt = ({ url }: FakeGoogle, more = {}) =>
  JSON.stringify({ ...USER_FILE, token_uri: `${url}/token`, ...more });

sceneTest("gcloud's file is read as an editor saves it, and names the project that pays", async (scene) => {
  const { google, folder } = scene;
  const text = `\uFEFF${userAt(google, { quota_project_id: "payer" })}\r\n`;
  Deno.writeFileSync(folder.join("application_default_credentials.json"), Buffer.from(text, "utf16le"));
  await (await scene.open({ access_token: "" }, { CLOUDSDK_CONFIG: folder.path })).list();
  const [{ principal, headers }] = google.calls;
  assert.deepEqual([principal, headers.get("x-goog-user-project")], ["user", "payer"]);
});

sceneTest("a token is kept, and renewed when it is revoked or about to expire", async ({ google, open }) => {
  const workspaces = await open({ access_token: "", credentials: userAt(google) });
  const tokensFor = async (lists: number) => {
    for (let count = 0; count < lists; count++) await workspaces.list();
    return new Set(google.calls.splice(0).map(({ headers }) => headers.get("authorization"))).size;
  };
  assert.equal(await tokensFor(3), 1);
  google.login.tokens.clear();
  google.login.lifetimeSeconds = 10;
  assert.equal(await tokensFor(3), 3);
});

sceneTest("wrong settings and credentials are named, and no secret is shown", async ({ google, open }) => {
  const file = (content: object) => ({ access_token: "", credentials: JSON.stringify(content) });
  const none = { access_token: "" };
  const cases: [Settings, Record<string, string>, RegExp][] = [
    [{ access_token: "hunter2" }, {}, /401 authError.*Renew the credentials/],
    [{ access_token: "hunter2\nx: y" }, {}, /must be one word/],
    [{ ...none, credentials: '{"private_key": hunter2' }, {}, /"credentials" is neither JSON nor the path/],
    [
      { ...none, credentials: userAt(google, { refresh_token: "hunter2" }) },
      {},
      /Cannot log in.*invalid_grant/,
    ],
    [file({ ...serviceAccountKey("a"), private_key: "hunter2" }), {}, /"credentials" does not work/],
    [file({ type: "api_key" }), {}, /"api_key" are not supported/],
    [
      file({ ...FEDERATED, credential_source: { certificate: {} } }),
      {},
      /certificateConfigLocation. must be provided/,
    ],
    [file({ ...USER_FILE, universe_domain: "example.test" }), {}, /for the universe example.test/],
    [
      file({
        type: "impersonated_service_account",
        source_credentials: JSON.parse(userAt(google)),
        service_account_impersonation_url: impersonationUrl("denied@a").replace(/^.*?\.com/, google.url),
      }),
      {},
      /Cannot log in.*getAccessToken is denied/,
    ],
    [none, { GOOGLE_APPLICATION_CREDENTIALS: "missing.json" }, /APPLICATION_CREDENTIALS cannot be read/],
    [none, { GOOGLE_APPLICATION_CREDENTIALS: '{"a":"hunter2"}' }, /must be a path/],
    [none, { METADATA_SERVER_DETECTION: "none" }, /No credentials are set.*application-default login/],
    [{ bucket: "gs://states" }, {}, /not a bucket's name/],
    [{ bucket: "other" }, {}, /bucket does not exist. Create the bucket/],
    [{ storage_custom_endpoint: `${google.url}/v1/` }, {}, /must end in \/storage\/v1\//],
    [
      { storage_custom_endpoint: "" },
      { STORAGE_EMULATOR_HOST: google.url.replace("http", "ftp") },
      /EMULATOR_HOST must be HOST:PORT/,
    ],
    [{ encryption_key: "hunter2" }, {}, /must be 32 bytes in base64/],
    [{ encryption_key: "hunter2" }, { GOOGLE_KMS_ENCRYPTION_KEY: "k" }, /exclude each other/],
    [{ kms_encryption_key: "k" }, {}, /must have the form projects/],
    [{ prefix: "p".repeat(1000) }, {}, /at most 960 bytes/],
  ];
  for (const [settings, env, expected] of cases) {
    const failure = await failureOf(open(settings, env).then((opened) => opened.backend("default").read()));
    assert.match(failure, expected);
    assert.doesNotMatch(failure, /hunter2/);
  }
});
