/** Every host here is a stand-in behind the scene's proxy, and `az` is a script. */
import assert from "node:assert/strict";
import { constants, verify, X509Certificate } from "node:crypto";
import { toolPath } from "../../../scripts/tools.ts";
import { openObjectStore } from "../../../src/storage/mod.ts";
import { ACCOUNT_KEY, sasFor } from "../../support/azure.ts";
import { answerAsEntra, tokenFor } from "../../support/entra.ts";
import { holdfast, startProcess, testWithTools } from "../../support/mod.ts";
import { azureScene } from "./scene.ts";
import { failureOf, type Settings } from "../settings.ts";

const STORAGE = "https://storage.azure.com";
const APPLICATION = { use_azuread_auth: true, tenant_id: "tenant", client_id: "client" };
const NO_CLI = { ARM_USE_CLI: "false" };

async function loginScene(tokenSeconds = 3600) {
  const grants: Record<string, string>[] = [];
  const entra = { refusals: 0 };
  const calls: { line: string; headers: Headers }[] = [];
  const scene = await azureScene(
    async (request, incoming) => {
      const { host, pathname, search, searchParams } = new URL(request.url);
      calls.push({ line: `${request.method} ${host}${pathname}${search}`, headers: request.headers });
      if (host.startsWith("team.") && incoming.headers.authorization?.startsWith("Bearer")) {
        // Azurite takes tokens only over its own TLS.
        delete incoming.headers.authorization;
        incoming.url += `${search ? "&" : "?"}${sasFor("rwdl")}`;
      }
      if (pathname === "/id-token") {
        return Response.json({ [request.method === "GET" ? "value" : "oidcToken"]: "asked" });
      }
      if (pathname === "/identity") {
        const resource = searchParams.get("resource")!;
        const expires_on = String(Math.floor(Date.now() / 1000) + 3600);
        return Response.json({ access_token: tokenFor(resource, "identity"), expires_on, resource });
      }
      if (pathname === "/metadata/endpoints") {
        const authentication = {
          loginEndpoint: "https://login.own.test/",
          audiences: ["https://audience.test"],
        };
        return Response.json({
          authentication,
          resourceManager: `https://${host}/`,
          suffixes: { storage: "own.test" },
        });
      }
      if (pathname.endsWith("/listKeys")) {
        return Response.json({ keys: [{ value: ACCOUNT_KEY, permissions: "FULL" }] });
      }
      if (pathname.endsWith("/storageAccounts/team")) {
        return Response.json({
          properties: { primaryEndpoints: { blob: "https://team.z7.blob.storage.azure.net/" } },
        });
      }
      if (pathname.endsWith("/token") && entra.refusals-- > 0) {
        return Response.json({ error: "temporarily_unavailable" }, { status: 400 });
      }
      return await answerAsEntra(request, grants, tokenSeconds);
    },
    undefined,
    { faults: false },
  );
  const last = (part: string) => calls.findLast(({ line }) => line.includes(part))!;
  return {
    ...scene,
    grants,
    entra,
    last,
    bearerOf: (part: string) => last(part).headers.get("authorization")!.replace("Bearer ", ""),
    async read(settings: Settings, env = {}) {
      const backend = (await scene.open(settings, { ...NO_CLI, ...env })).backend("default");
      assert.equal((await backend.read()).state, undefined);
      return backend;
    },
  };
}

testWithTools("a client secret gets one token for all requests, also from files with a BOM", async () => {
  await using scene = await loginScene();
  scene.folder.write({ secret: "\ufeffs&cret\r\n", id: Buffer.from("\ufefffiled\r\n", "utf16le") });
  const env = { ARM_CLIENT_SECRET_FILE_PATH: "secret", ARM_TENANT_ID: "tenant", ARM_USE_AZUREAD: "1" };
  await scene.read({ client_id_file_path: "id" }, env);
  assert.deepEqual(scene.grants.map(({ url, client_id, client_secret }) => [url, client_id, client_secret]), [
    ["https://login.microsoftonline.com/tenant/oauth2/v2.0/token", "filed", "s&cret"],
  ]);
  assert.equal(scene.bearerOf("team.blob.core.windows.net"), tokenFor(STORAGE));
  const refused = await failureOf(scene.read({ ...APPLICATION, client_secret: "wrong" }));
  assert.match(refused, /logging in with a client secret.*AADSTS7000215/);
});

testWithTools("a client certificate signs the request, in new and old PKCS #12", async () => {
  await using scene = await loginScene(30);
  const openssl = async (words: string) => {
    const done = await startProcess([toolPath("postgres", "openssl"), ...words.split(" ")], scene.folder.path)
      .finished;
    assert.equal(done.code, 0, done.output);
  };
  await openssl("req -x509 -config /dev/null -newkey rsa:2048 -nodes -subj /CN=app -keyout key -out cert");
  const old = "-certpbe PBE-SHA1-3DES -keypbe PBE-SHA1-3DES -macalg sha1";
  for (const [password, flags] of [["open", "-export"], ["", "-export"], ["pässword", old]]) {
    await openssl(`pkcs12 -export ${flags} -inkey key -in cert -out app.pfx -passout pass:${password}`);
    const encoded = Deno.readFileSync(scene.folder.join("app.pfx")).toBase64();
    const given = password ? { client_certificate_path: "app.pfx" } : { client_certificate: encoded };
    await scene.read({ ...APPLICATION, ...given, client_certificate_password: password! });
    const { client_assertion, url } = scene.grants.pop()!;
    const parts = client_assertion!.split(".");
    const [head, body, signature] = parts.map((part) => Buffer.from(part, "base64url"));
    const { publicKey, fingerprint256 } = new X509Certificate(scene.folder.read("cert"));
    const thumbprint = Buffer.from(fingerprint256.replaceAll(":", ""), "hex").toString("base64url");
    assert.deepEqual(JSON.parse(`${head}`), { alg: "PS256", typ: "JWT", "x5t#S256": thumbprint });
    assert.partialDeepStrictEqual(JSON.parse(`${body}`), { aud: url, iss: "client", sub: "client" });
    const key = { key: publicKey, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
    assert.ok(verify("sha256", Buffer.from(`${parts[0]}.${parts[1]}`), key, signature!));
  }
  const backend = await scene.read({
    ...APPLICATION,
    client_certificate_path: "app.pfx",
    client_certificate_password: "pässword",
  });
  scene.entra.refusals = 1;
  assert.equal((await backend.read()).state, undefined, "A renewal that fails is tried again.");
  const wrong = { ...APPLICATION, client_certificate_path: "app.pfx", client_certificate_password: "other" };
  assert.match(await failureOf(scene.read(wrong)), /"client_certificate_password" is wrong/);
});

testWithTools("OIDC takes an ID token as given, from GitHub Actions or from Azure Pipelines", async () => {
  await using scene = await loginScene();
  const assertion = async (settings: Settings, env = {}) => {
    await scene.read({ ...APPLICATION, use_oidc: true, ...settings }, env);
    return scene.grants.pop()!.client_assertion;
  };
  assert.equal(await assertion({ oidc_token: "given" }), "given");
  const github = {
    ACTIONS_ID_TOKEN_REQUEST_URL: "https://ci.test/id-token?a=1",
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job",
  };
  assert.equal(await assertion({}, github), "asked");
  assert.equal(scene.bearerOf("GET ci.test/id-token?a=1&audience=api%3A%2F%2FAzureADTokenExchange"), "job");
  const pipelines = { SYSTEM_OIDCREQUESTURI: "https://ci.test/id-token", SYSTEM_ACCESSTOKEN: "step" };
  assert.equal(await assertion({ ado_pipeline_service_connection_id: "link" }, pipelines), "asked");
  assert.equal(scene.bearerOf("POST ci.test/id-token?api-version=7.1&serviceConnectionId=link"), "step");
});

testWithTools("a token that is about to expire is renewed with the pod's newest ID token", async () => {
  await using scene = await loginScene(30);
  scene.folder.write({ token: "first" });
  const pod = { AZURE_CLIENT_ID: "pod", AZURE_TENANT_ID: "tenant", AZURE_FEDERATED_TOKEN_FILE: "token" };
  const backend = await scene.read({ use_azuread_auth: true, use_aks_workload_identity: true }, pod);
  scene.folder.write({ token: "second" });
  await backend.read();
  assert.deepEqual([0, -1].map((at) => scene.grants.at(at)!.client_assertion), ["first", "second"]);
  assert.equal(scene.grants[0]!.client_id, "pod");
});

testWithTools(
  "a managed identity is asked at msi_endpoint, or where the platform's variables say",
  async () => {
    await using scene = await loginScene();
    const settings = { use_azuread_auth: true, use_msi: true, client_id: "assigned" };
    await scene.read({ ...settings, msi_endpoint: `${scene.url}/identity` });
    assert.equal(scene.last("client_id=assigned").headers.get("metadata"), "true");
    assert.equal(scene.bearerOf("team."), tokenFor(STORAGE, "identity"));
    // The library reads these from the process, so this needs a process of its own.
    const env = { ...scene.env, IDENTITY_ENDPOINT: `${scene.url}/identity`, IDENTITY_HEADER: "proof" };
    const backend = { azurerm: { ...scene.settings, ...settings } };
    scene.folder.write({ "main.tf.json": JSON.stringify({ terraform: { backend } }) });
    const logs = { AZURE_LOG_LEVEL: "verbose", TYPESPEC_RUNTIME_LOG_LEVEL: "verbose", DEBUG: "*" };
    assert.equal((await holdfast.run(scene.folder, ["init"], { env: { ...env, ...logs } })).stderr, "");
    assert.equal(scene.last("client_id=assigned").headers.get("x-identity-header"), "proof");
    assert.match(scene.last("").line, /^GET team\./);
    assert.equal(scene.bearerOf(""), tokenFor(STORAGE, "identity"));
  },
);

testWithTools("the CLI is the default, and supplies the subscription for the key's look-up", async () => {
  await using scene = await loginScene();
  const answer = JSON.stringify({ id: "chosen", accessToken: "cli", expires_on: 4e9 });
  scene.folder.write({ "bin/az": `#!/bin/sh\necho "$@" >> "$0.log"\necho '${answer}'\n` });
  Deno.chmodSync(scene.folder.join("bin/az"), 0o755);
  const env = { PATH: scene.folder.join("bin"), ARM_USE_CLI: "" };
  await scene.read({ resource_group_name: "my group", tenant_id: "tenant" }, env);
  assert.equal(
    scene.folder.read("bin/az.log"),
    "account show --output json\n" +
      "account get-access-token --resource https://management.azure.com --tenant tenant --output json\n",
  );
  const account =
    "subscriptions/chosen/resourceGroups/my%20group/providers/Microsoft.Storage/storageAccounts/team";
  assert.equal(scene.bearerOf(`POST management.azure.com/${account}/listKeys`), "cli");
  assert.match(scene.bearerOf("team.blob"), /^SharedKey team:/);
  scene.folder.write({ "bin/az": "#!/bin/sh\necho \"ERROR: Please run 'az login'.\" >&2\nexit 1\n" });
  assert.match(
    await failureOf(scene.read({ use_azuread_auth: true }, env)),
    /Azure CLI: Please run 'az login'/,
  );
  const absent = { ...env, PATH: scene.folder.join("none") };
  assert.match(await failureOf(scene.read({ use_azuread_auth: true }, absent)), /az is not on PATH/);
});

testWithTools("each cloud has its own hosts, and an account's address can be looked up", async () => {
  await using scene = await loginScene();
  const lookUp = {
    ...APPLICATION,
    use_azuread_auth: false,
    client_secret: "s",
    resource_group_name: "group",
  };
  for (
    const [settings, login, audience, blob] of [
      [
        { environment: "china" },
        "chinacloudapi.cn",
        "management.chinacloudapi.cn",
        "blob.core.chinacloudapi.cn",
      ],
      [
        { environment: "usgovernment" },
        "microsoftonline.us",
        "management.usgovcloudapi.net",
        "blob.core.usgovcloudapi.net",
      ],
      [{ metadata_host: "manager.test" }, "own.test", "audience.test", "blob.own.test"],
      [
        { lookup_blob_endpoint: true },
        "microsoftonline.com",
        "management.azure.com",
        "z7.blob.storage.azure.net",
      ],
    ] as const
  ) {
    const { location } = await scene.read({ ...lookUp, ...settings }, { ARM_SUBSCRIPTION_ID: "paid" });
    assert.equal(location, `https://team.${blob}/states/${scene.key}`);
    assert.equal(new URL(scene.grants.pop()!.url!).host, `login.${login}`);
    assert.equal(scene.bearerOf("/listKeys"), tokenFor(`https://${audience}`));
  }
});

testWithTools("a wrong setting is named, and its value is not shown if it may be secret", async () => {
  await using scene = await loginScene();
  for (
    const [settings, expected] of [
      [{ storage_account_name: "team.evil.test/" }, /"storage_account_name" must be/],
      [{ container_name: "a/b" }, /"container_name" must be/],
      [{ key: "a/../b" }, /"key" must have no backslash/],
      [{ key: "a./b" }, /no part that ends with a dot/],
      [{ key: "a\tb" }, /no control character/],
      [{ key: `${"a/".repeat(250)}b` }, /more than 250 parts/],
      [{ key: "a%20b" }, /use different blobs/],
      [{ key: "k".repeat(961) }, /longer than 960/],
      [{ access_key: "AccountName=team;AccountKey=hidden" }, /not a connection string/],
      [{ sas_token: "https://team/states?sig=hidden" }, /without the address/],
      [{ customer_provided_key: "hidden" }, /32 bytes/],
      [{ environment: "german" }, /must be public, usgovernment or china/],
      [{}, /"resource_group_name" is not set/],
      [{ use_azuread_auth: true }, /No way to log in/],
      [{ use_azuread_auth: true, client_secret: "hidden" }, /"client_id" \(or ARM_CLIENT_ID\) is not set/],
      [{ ...APPLICATION, client_secret_file_path: "none" }, /"client_secret_file_path".* cannot be read/],
    ] as const
  ) {
    const shown = await failureOf(scene.read(settings));
    assert.match(shown, expected);
    assert.doesNotMatch(shown, /hidden/);
  }
  assert.match(await failureOf(scene.read({}, { ARM_SNAPSHOT: "yes" })), /must be true or false/);
  for (
    const address of ["team", "team/states/../a", "team/states?sas_token=hidden", "team/states?use_msi=1"]
  ) {
    const options = { env: { ...scene.env, ...NO_CLI }, dir: "." };
    assert.match(
      await failureOf(openObjectStore(`azurerm://${address}`, options)),
      /^Invalid Azure address(?!.*hidden)/,
    );
  }
});
