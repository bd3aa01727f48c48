/** The openbao key provider, on a Vault in dev mode, which has the same transit engine. */
import assert from "node:assert/strict";
import { toolPath } from "../../scripts/tools.ts";
import { makeCertificates } from "../support/certificates.ts";
import { onFreePort } from "../support/free_port.ts";
import { type Fault, startFaultProxy, startProcess, temporaryFolder, testWithTools } from "../support/mod.ts";
import { startUserProxy } from "../support/user_proxy.ts";
import { assertDecrypts, assertFails, encrypted, settingsFor, takeTurns } from "./key_services.ts";

const TOKEN = "hunter2";
const stack = new AsyncDisposableStack();
Deno.test.afterAll(() => stack.disposeAsync());

/** It has the key `state` in the engines `transit` and `team/keys`, and a second port that wants a certificate. */
async function startVault() {
  const { ca, server, client } = await makeCertificates("ci");
  const folder = stack.use(
    await temporaryFolder({
      "cas/ca": ca,
      cert: server.cert,
      key: server.key,
      "ci.cert": client.cert,
      "ci.key": client.key,
    }),
  );
  const { url, tlsPort } = await onFreePort((port) =>
    onFreePort(async (tlsPort) => {
      folder.write({
        "tls.hcl": `listener "tcp" {
        address                            = "127.0.0.1:${tlsPort}"
        cluster_address                    = "127.0.0.1:0"
        tls_cert_file                      = "cert"
        tls_key_file                       = "key"
        tls_client_ca_file                 = "cas/ca"
        tls_require_and_verify_client_cert = true
      }
      disable_clustering = true`,
      });
      const flags = [
        `-dev-root-token-id=${TOKEN}`,
        `-dev-listen-address=127.0.0.1:${port}`,
        "-dev-no-store-token",
      ];
      const argv = [toolPath("vault", "vault"), "server", "-dev", "-config=tls.hcl", ...flags];
      // One of its libraries would start a session bus.
      const env = { HOME: folder.path, DBUS_SESSION_BUS_ADDRESS: "disabled:" };
      await stack.use(startProcess(argv, folder.path, { env })).waitForOutput("Root Token");
      return { url: `http://127.0.0.1:${port}`, tlsPort };
    })
  );
  const post = async (path: string, body = {}) => {
    const headers = { "x-vault-token": TOKEN };
    const reply = await fetch(`${url}/v1/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    assert.ok(reply.ok, await reply.text());
  };
  for (const engine of ["transit", "team/keys"]) {
    await post(`sys/mounts/${engine}`, { type: "transit" });
    await post(`${engine}/keys/state`);
  }
  return { url, tlsPort, folder, ca, post, env: { BAO_ADDR: url, BAO_TOKEN: TOKEN } };
}

let started: ReturnType<typeof startVault> | undefined;
const block = (more = "") => settingsFor("openbao", `key_name = "state"\n${more}`);

/** Its toolset is installed on Linux alone. */
function test(name: string, body: (vault: Awaited<ReturnType<typeof startVault>>) => Promise<void>) {
  if (Deno.build.os === "linux") testWithTools(name, async () => body(await (started ??= startVault())));
}

test("holdfast and OpenTofu take turns, also after the key is rotated", async ({ url, post }) => {
  const more = `address = "${url}/"\ntransit_engine_path = "/team/keys"\nkey_length = 16`;
  await takeTurns(block(more), { VAULT_TOKEN: TOKEN }, () => post("team/keys/keys/state/rotate"));
});

test("wrong settings and refusals are named, and show no token", async ({ env }) => {
  const cases: [string, object, RegExp][] = [
    [block("key_length = 24"), {}, /must be 16, 32 or 64/],
    [block('associated_data = "no base64"'), {}, /must be Base64/],
    [block('token = "hunter22"'), {}, /transit\/datakey\/plaintext\/state answers 403.*permission denied/],
    [block('token = "hunter2\\nhunter2"'), {}, /token/],
    [settingsFor("openbao", 'key_name = "missing"'), {}, /answers 400: encryption key not found/],
    [settingsFor("openbao", 'key_name = "state?a"'), {}, /state%3Fa answers 40/],
    [block(), { BAO_CACERT: "missing" }, /BAO_CACERT or VAULT_CACERT cannot be read/],
    [block(), { BAO_MAX_RETRIES: "few" }, /whole number/],
    [block(), { BAO_CLIENT_TIMEOUT: "soon" }, /must be a duration/],
  ];
  for (const [settings, more, expected] of cases) {
    await assertFails(encrypted(settings, { ...env, ...more }), expected);
  }
  const elsewhere = block('transit_engine_path = "team/keys"');
  await assertFails(
    assertDecrypts(await encrypted(block(), env), elsewhere, env),
    /Decryption failed[^]*answers 400/,
  );
});

test("associated data goes with each call, and a server that ignores it is found out", async ({ url, env }) => {
  await using proxy = await startFaultProxy(url);
  const attempt = encrypted(block('associated_data = "YQ=="'), { ...env, BAO_ADDR: proxy.url });
  await assertFails(attempt, /decrypt\/state answers 400/);
  assert.deepEqual(proxy.requests.map(({ body }) => JSON.parse(body).associated_data), ["YQ==", "YQ=="]);
});

test("a standby's redirect is followed, a 503 is retried, and a namespace is sent", async ({ url, env }) => {
  await using standby = await startFaultProxy(url);
  const sealed: Fault = { kind: "answer", status: 503, body: '{"errors":["Vault is sealed"]}' };
  void standby.once(() => true, { ...sealed, headers: { "retry-after": "1" } });
  const startedMs = performance.now();
  standby.rule = ({ path }) => ({ kind: "answer", status: 307, headers: { location: url + path } });
  const through = { ...env, BAO_AGENT_ADDR: standby.url, BAO_NAMESPACE: "root", BAO_TOKEN: `${TOKEN}\r\n` };
  await assertDecrypts(await encrypted(block(), through), block(), env);
  assert.ok(
    performance.now() - startedMs >= 1490,
    "The pause is the server's second and half of holdfast's own.",
  );
  assert.deepEqual(standby.requests.map(({ headers }) => headers["x-vault-namespace"]), ["root", "root"]);
  await assertFails(encrypted(block(), { ...through, BAO_DISABLE_REDIRECTS: "true" }), /answers 307/);
  standby.rule = () => sealed;
  await assertFails(encrypted(block(), { ...through, BAO_MAX_RETRIES: "-1" }), /503: Vault is sealed/);
  standby.rule = () => ({ kind: "delay", ms: 500 });
  const impatient = { ...through, BAO_MAX_RETRIES: "0", BAO_CLIENT_TIMEOUT: "50ms" };
  await assertFails(encrypted(block(), impatient), /no answer for 0.05 s/);
});

test("a proxy of its own variable carries every call, even to this machine, as in OpenTofu", async ({ url, env }) => {
  await using proxy = await startUserProxy(Number(new URL(url).port));
  // Nothing listens at this address, so only the proxy can reach the server.
  await takeTurns(block(), { ...env, BAO_ADDR: "http://127.0.0.1:9", BAO_PROXY_ADDR: proxy.url });
  await assertFails(encrypted(block(), { ...env, BAO_PROXY_ADDR: "ftp://a" }), /BAO_PROXY_ADDR.* must be/);
});

test("TLS takes the authority, the client's certificate and the server's name from the environment", async ({ tlsPort, folder, ca }) => {
  const env = {
    BAO_ADDR: `https://127.0.0.1:${tlsPort}`,
    BAO_TOKEN: TOKEN,
    BAO_MAX_RETRIES: "0",
    BAO_CLIENT_CERT: folder.join("ci.cert"),
    BAO_CLIENT_KEY: folder.join("ci.key"),
  };
  const named = { ...env, BAO_TLS_SERVER_NAME: "localhost" };
  const bytes = await encrypted(block(), { ...env, BAO_SKIP_VERIFY: "true" });
  for (
    const trust of [{ BAO_CACERT: folder.join("cas/ca") }, { VAULT_CAPATH: folder.join("cas") }, {
      BAO_CACERT_BYTES: ca,
    }]
  ) {
    await assertDecrypts(bytes, block(), { ...named, ...trust });
  }
  await assertFails(encrypted(block(), named), /certificate/i);
  await assertFails(encrypted(block(), { ...env, BAO_CACERT_BYTES: ca }), /certificate|altnames/i);
});
