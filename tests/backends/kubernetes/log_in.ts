/** Every way to name a cluster and to log in, against the real API server. */
import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { holdfast, terraform, tofu } from "../../support/mod.ts";
import { startUserProxy } from "../../support/user_proxy.ts";
import { checkout } from "../peer_conformance.ts";
import { failureOf } from "../settings.ts";
import { base64, kubeconfig, type KubeScene, kubeTest, userOf, withKubeconfig } from "./scene.ts";

const V1 = "client.authentication.k8s.io/v1";
const BETA = `${V1}beta1`;

/** A plugin that prints the file `credential`, and appends what it was given to `calls`. */
function writePlugin({ folder }: KubeScene, status: object, apiVersion = V1) {
  folder.write({
    "kube/plugin":
      `#!/bin/sh\necho "$1 $GIVEN $KUBERNETES_EXEC_INFO" >> ${folder.path}/calls\ncat ${folder.path}/credential\n`,
    credential: JSON.stringify({ kind: "ExecCredential", apiVersion, status }),
  });
  chmodSync(folder.join("kube/plugin"), 0o755);
  return { apiVersion: V1, command: "./plugin", interactiveMode: "Never" };
}

kubeTest("a token or a client certificate logs in, from the block or from variables", async (scene) => {
  const { server: { url, ca, client }, place, openWith } = scene;
  const cluster = { ...place, host: url, cluster_ca_certificate: ca };
  assert.equal(await userOf(openWith(cluster)), "system:anonymous");
  assert.equal(await userOf(openWith({ ...cluster, token: "token-of-ci\n" }, { KUBE_TOKEN: "other" })), "ci");
  assert.match(
    await userOf(openWith({ ...cluster, token: "wrong" })),
    /401.*does not accept the credentials/,
  );
  // k3s writes its keys in the second form.
  for (const key of [client.key, createPrivateKey(client.key).export({ type: "sec1", format: "pem" })]) {
    assert.equal(
      await userOf(openWith({ ...cluster, client_certificate: client.cert, client_key: key })),
      "ci",
    );
  }
  const env = {
    KUBE_HOST: url.replace("https://", ""),
    KUBE_CLUSTER_CA_CERT_DATA: ca,
    KUBE_NAMESPACE: "other",
  };
  const withCertificate = { ...env, KUBE_CLIENT_CERT_DATA: client.cert, KUBE_CLIENT_KEY_DATA: client.key };
  assert.equal(await userOf(openWith(place, withCertificate)), "ci");
  const byVariables = await openWith({ secret_suffix: "app" }, { ...env, KUBE_TOKEN: "token-of-admin" });
  assert.equal(await userOf(byVariables), "admin");
  assert.equal(byVariables.backend("default").location, "kubernetes://other/tfstate-default-app");
});

kubeTest("a username and password are sent as basic authentication, under the host's path", async (scene) => {
  const { proxy } = await scene.proxied();
  await userOf(
    scene.openWith({ ...scene.place, host: `${proxy.url}/k8s/one` }, {
      KUBE_USER: "é",
      KUBE_PASSWORD: "a:b",
    }),
  );
  assert.equal(proxy.requests[0].headers.authorization, `Basic ${base64("é:a:b")}`);
  assert.match(proxy.requests[0].path, /^\/k8s\/one\/api\/v1\//);
});

kubeTest("the server's certificate is checked, unless insecure is set", async (scene) => {
  const given = { ...scene.place, host: scene.server.url, token: "token-of-ci" };
  assert.match(await userOf(scene.openWith(given)), /Cannot connect to the Kubernetes cluster/);
  assert.equal(await userOf(scene.openWith({ ...given, insecure: true })), "ci");
  assert.equal(await userOf(scene.openWith(given, { KUBE_INSECURE: "true" })), "ci");
  const user = { token: "token-of-ci" };
  const unchecked = { "certificate-authority-data": undefined, "insecure-skip-tls-verify": true };
  assert.equal(await userOf(withKubeconfig(scene, user, unchecked)), "ci");
  assert.equal(await userOf(withKubeconfig(scene, user, { "tls-server-name": "api.cluster.test" })), "ci");
  assert.match(
    await userOf(withKubeconfig(scene, user, { "tls-server-name": "other.test" })),
    /Cannot connect/,
  );
});

kubeTest(
  "a kubeconfig gives certificates, token files and impersonation, however it was saved",
  async (scene) => {
    const { folder, server: { ca, client } } = scene;
    folder.write({
      "kube/ca": `\ufeff${ca.replaceAll("\n", "\r\n")}`,
      "kube/cert": client.cert,
      "kube/token": "token-of-ci\r\n",
    });
    const byFile = { "certificate-authority-data": undefined, "certificate-authority": "ca" };
    const user = { "client-certificate": "cert", "client-key-data": base64(client.key) };
    assert.equal(await userOf(withKubeconfig(scene, user, byFile)), "ci");
    assert.equal(await userOf(withKubeconfig(scene, { tokenFile: "token" })), "ci");
    assert.equal(
      await userOf(withKubeconfig(scene, { tokenFile: "token" }, {}, { token: "token-of-admin" })),
      "admin",
    );
    const acting = { token: "token-of-admin", as: "eve" };
    assert.equal(await userOf(withKubeconfig(scene, acting)), "eve");
    assert.equal(
      await userOf(withKubeconfig(scene, { ...acting, "as-groups": ["a", "system:masters"] })),
      "admin",
    );
    // As PowerShell's redirection saves it.
    const text = `\ufeff${kubeconfig(scene.server, { token: "token-of-ci" }).replaceAll("\n", "\r\n")}`;
    folder.write({ ".kube/config": Buffer.from(text, "utf16le") });
    assert.equal(
      await userOf(scene.openWith(scene.place, { KUBE_CONFIG_PATH: "~/.kube/config", HOME: folder.path })),
      "ci",
    );
  },
);

kubeTest(
  "kubeconfigs are merged with the first winning, and a context, cluster and user can be chosen",
  async (scene) => {
    const { place, openWith } = scene;
    scene.folder.write({
      first: kubeconfig(scene.server, { token: "token-of-ci" }),
      second: JSON.stringify({
        "current-context": "other",
        contexts: [{ name: "other", context: { cluster: "main", user: "root" } }],
        clusters: [{ name: "unchecked", cluster: { server: scene.server.url } }],
        users: ["main", "root"].map((name) => ({ name, user: { token: "token-of-admin" } })),
      }),
    });
    const merged = { ...place, config_paths: ["missing", "first", "second"] };
    assert.equal(await userOf(openWith(merged)), "ci");
    assert.equal(await userOf(openWith(place, { KUBE_CONFIG_PATHS: "second:first" })), "admin");
    assert.equal(await userOf(openWith({ ...merged, config_context: "other" })), "admin");
    assert.equal(await userOf(openWith(merged, { KUBE_CTX_AUTH_INFO: "root" })), "admin");
    assert.match(await userOf(openWith(merged, { KUBE_CTX_CLUSTER: "unchecked" })), /Cannot connect/);
    assert.match(await failureOf(openWith(merged, { KUBE_CTX: "typo" })), /has no context "typo"/);
  },
);

const portOf = ({ server }: KubeScene) => Number(new URL(server.url).port);

for (const scheme of ["http", "socks5"] as const) {
  kubeTest(
    `a proxy for ${scheme} carries the client certificate, and the server's is checked`,
    async (scene) => {
      await using tunnel = await startUserProxy(portOf(scene), undefined, scheme);
      const [proxy, { cert, key }] = [tunnel.url, scene.server.client];
      const user = { "client-certificate-data": base64(cert), "client-key-data": base64(key) };
      const server = scene.server.url.replace("127.0.0.1", "localhost");
      const named = { server, "tls-server-name": "api.cluster.test" };
      assert.equal(await userOf(withKubeconfig(scene, user, { ...named, "proxy-url": proxy })), "ci");
      assert.equal(await userOf(withKubeconfig(scene, user, named, { proxy_url: proxy })), "ci");
      const misnamed = { server, "tls-server-name": "other.test", "proxy-url": proxy };
      assert.match(await userOf(withKubeconfig(scene, user, misnamed)), /Cannot connect/);
      assert.deepEqual(tunnel.asked, Array(3).fill(`CONNECT localhost:${portOf(scene)}`));
    },
  );
}

kubeTest("HTTPS_PROXY is used, unless a range in NO_PROXY covers the server", async (scene) => {
  await using tunnel = await startUserProxy(portOf(scene));
  const direct = createServer((client) => client.destroy());
  await once(direct.listen(0, "127.0.0.1"), "listening");
  using _ = { [Symbol.dispose]: () => void direct.close() };
  const given = {
    ...scene.place,
    // This address leads to loopback, but is not exempt from proxies.
    host: `0.0.0.0:${direct.address().port}`,
    insecure: true,
    token: "token-of-ci",
  };
  const HTTPS_PROXY = new URL(tunnel.url).host;
  const user = (NO_PROXY) => userOf(scene.openWith(given, { HTTPS_PROXY, NO_PROXY }));
  assert.equal(await user("0.1.0.0/16,a/b,::1/128"), "ci");
  assert.match(await user("example.test, 0.0.0.0/24"), /cannot be reached/);
  assert.deepEqual(tunnel.asked, [`CONNECT ${given.host}`]);
});

kubeTest(
  "in a pod the service account logs in, and its token is read again when it is refused",
  async (scene) => {
    const { api, folder, server } = scene;
    await api("POST", "serviceaccounts", { metadata: { name: "runner" } });
    const { status: { token } } = await api("POST", "serviceaccounts/runner/token", { spec: {} });
    folder.write({ "account/ca.crt": server.ca, "account/token": "expired" });
    const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: new URL(server.url).port };
    const workspaces = await scene.openWith({ ...scene.place, in_cluster_config: true }, env);
    folder.write({ "account/token": token });
    const account = `system:serviceaccount:${scene.place.namespace}:runner`;
    assert.equal(await userOf(workspaces), account);
    assert.equal(await userOf(scene.openWith(scene.place, { ...env, KUBE_IN_CLUSTER_CONFIG: "1" })), account);
    assert.equal(await userOf(scene.openWith({ ...scene.place, host: server.url }, env)), account);
    assert.equal(await userOf(scene.openWith(scene.settings, env)), "admin");
  },
);

kubeTest("an exec plugin runs once, and again when its credentials expire or are refused", async (scene) => {
  const { folder, server } = scene;
  const calls = () => folder.read("calls").trim().split("\n");
  const plugin = writePlugin(scene, { token: "revoked" });
  const exec = { ...plugin, args: ["a b"], env: [{ name: "GIVEN", value: "c" }], provideClusterInfo: true };
  const workspaces = await withKubeconfig(scene, { exec });
  const { spec } = JSON.parse(calls()[0].replace("a b c ", ""));
  assert.deepEqual([spec.interactive, spec.cluster.server], [false, server.url]);

  writePlugin(scene, { token: "token-of-admin", expirationTimestamp: "2001-01-01T00:00:00Z" });
  assert.equal(await userOf(workspaces), "admin");
  writePlugin(scene, { clientCertificateData: server.client.cert, clientKeyData: server.client.key });
  assert.deepEqual(await Promise.all([userOf(workspaces), userOf(workspaces)]), ["ci", "ci"]);
  assert.equal(await userOf(workspaces), "ci");
  assert.equal(calls().length, 3);
});

kubeTest("an exec block logs in, with its empty arguments too", async (scene) => {
  writePlugin(scene, { token: "token-of-admin" }, BETA);
  const exec = {
    api_version: BETA,
    command: scene.folder.join("kube/plugin"),
    args: ["", "x"],
    env: { GIVEN: "y" },
  };
  const settings = { ...scene.settings, token: undefined, exec };
  await using ours = await checkout({ ...scene.shared, settings }, holdfast);
  await ours.run("plan");
  assert.match(scene.folder.read("calls"), /^( y \{.*\n)+$/);
});

kubeTest(
  "holdfast and each of the other tools work in a folder that the other has initialised",
  async ({ shared }) => {
    for (const peer of [terraform, tofu]) {
      await using ours = await checkout(shared, holdfast);
      await peer.run(ours.folder, ["plan"]);
      await using theirs = await checkout(shared, peer);
      await holdfast.run(theirs.folder, ["plan"]);
      await theirs.run("init -reconfigure -backend-config=insecure=false");
      await holdfast.run(theirs.folder, ["plan"]);
    }
  },
);

kubeTest("settings that cannot work are refused by name, and no secret is shown", async (scene) => {
  const { place, settings, openWith, folder } = scene;
  const exec = writePlugin(scene, {});
  folder.write({ broken: "users:\n- token: hush: [\n" });
  for (
    const [open, expected] of [
      [() => openWith(place), /No cluster is named/],
      [() => openWith({ ...place, config_path: "missing" }), /missing does not exist/],
      [() => openWith({ ...place, config_path: "broken" }), /line 2 is not valid YAML/],
      [() => openWith({ ...place, in_cluster_config: true }), /works only in a pod/],
      [() => openWith({ ...settings, insecure: true }), /"insecure" and a certificate authority/],
      [() => openWith({ ...settings, username: "u" }), /A token and a username/],
      [() => openWith({ ...settings, token: "hush\nhush" }), /line break/],
      [() => openWith({ ...settings, client_key: "hush" }), /must be given together/],
      [() => openWith({ ...settings, cluster_ca_certificate: base64(scene.server.ca) }), /is not PEM/],
      [() => withKubeconfig(scene, { "auth-provider": { name: "gcp" } }), /For "gcp", use an exec plugin/],
      [() => withKubeconfig(scene, {}, { "proxy-url": "ftp://u:hush@127.0.0.1:9" }), /http, https or socks5/],
      [() => withKubeconfig(scene, { exec }), /neither a token nor a certificate/],
      [() => withKubeconfig(scene, { exec: { ...exec, command: "false" } }), /ended with status 1/],
      [() => withKubeconfig(scene, { exec: { ...exec, command: "echo", args: ["hush"] } }), /did not print/],
      [
        () => withKubeconfig(scene, { exec: { ...exec, command: "./none", installHint: "Get it" } }),
        /Get it/,
      ],
      [() => withKubeconfig(scene, { exec: { ...exec, apiVersion: `${V1}alpha1` } }), /v1alpha1/],
      [() => withKubeconfig(scene, { exec: { ...exec, interactiveMode: "Always" } }), /needs a terminal/],
    ] as const
  ) {
    const failure = await failureOf(open());
    assert.match(failure, expected);
    assert.doesNotMatch(failure, /hush/);
  }
});
