/** The gateway, with a client that treats it as the AWS provider does. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { isIP } from "node:net";
import { buffer } from "node:stream/consumers";
import tls from "node:tls";
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import { createGateway } from "../../../src/aws/mod.ts";
import {
  BOOL,
  listType,
  objectType,
  parseJson,
  setType,
  STRING,
  valueFromJson,
} from "../../../src/values/mod.ts";
import { secretOf } from "../fake_aws.ts";

export { refusal, roleArn, secretOf, startAws } from "../fake_aws.ts";

const strings = (names: string) => names.split(" ").map((name) => [name, STRING] as const);
const BLOCK = objectType([
  ...strings("region access_key secret_key token profile http_proxy https_proxy no_proxy custom_ca_bundle"),
  ...["insecure", "use_fips_endpoint", "use_dualstack_endpoint"].map((name) => [name, BOOL] as const),
  ["endpoints", setType(objectType(strings("ec2 route53 sqs sts sso")))],
  ["assume_role", listType(objectType(strings("role_arn session_name external_id")))],
  ["assume_role_with_web_identity", listType(objectType(strings("role_arn web_identity_token")))],
]);

export const blockOf = (settings) => valueFromJson(parseJson(JSON.stringify(settings)), BLOCK);
export const keys = (key: string) => ({ access_key: key, secret_key: secretOf(key) });
export const to = ({ url }) => ({ AWS_ENDPOINT_URL: url });

const credentialsOf = ({ username, password }: URL) =>
  password ? { "proxy-authorization": `Basic ${btoa(`${username}:${password}`)}` } : {};

/** Asks `proxy` for a tunnel. */
export async function connectThrough(proxy: URL, authority: string) {
  const options = { method: "CONNECT", path: authority, headers: credentialsOf(proxy), agent: false };
  const asking = http.request({ host: proxy.hostname, port: proxy.port, ...options }).end();
  const [{ statusCode }, socket] = await once(asking, "connect");
  return { status: statusCode, socket: socket.on("error", () => {}) };
}

/** Starts a request through `proxy`, and never looks its host up. `path` goes on the wire as it is. */
export async function requestThrough(proxy: URL, ca: string, origin: URL, { path, headers, ...options }) {
  if (origin.protocol === "http:") {
    return http.request({
      ...options,
      host: proxy.hostname,
      port: proxy.port,
      path: origin.origin + path,
      headers: { host: origin.host, ...headers, ...credentialsOf(proxy) },
      agent: false,
    });
  }
  const { status, socket } = await connectThrough(proxy, `${origin.hostname}:${origin.port || 443}`);
  if (status !== 200) throw socket.destroy(), new Error(`the proxy answered ${status}`);
  const host = origin.hostname.replace(/\.$/, "");
  const secure = tls.connect({ socket, ca, host, servername: isIP(host) ? "" : host });
  await once(secure, "secureConnect");
  return http.request({
    ...options,
    path,
    headers: { host: origin.host, ...headers },
    createConnection: () => secure,
  });
}

/** `dir` is also the home folder. The default one does not exist. */
export function openGateway(env, { dir = `${import.meta.dirname}/nowhere`, ...options } = {}) {
  const [graceful, urgent, warnings] = [new AbortController(), new AbortController(), [] as string[]];
  const gateway = createGateway({
    batch: true,
    parallelism: 10,
    dir,
    env: { HOME: dir, AWS_EC2_METADATA_DISABLED: "true", AWS_REGION: "us-east-1", ...env },
    graceful: graceful.signal,
    urgent: urgent.signal,
    onWarning: ({ summary }) => warnings.push(summary),
    ...options,
  });

  /** Routes a block, and calls as its provider would. */
  async function connect(settings = keys("me")) {
    const route = await gateway.route("aws", blockOf(settings));
    if (!route) return undefined;
    const [config, ca] = await route.configure(({ entries }) =>
      Promise.resolve([entries, readFileSync(entries.get("custom_ca_bundle").value, "utf8")])
    );
    const [proxy, variables] = [new URL(config.get("https_proxy").value), { ...env, ...route.environment }];
    const endpoint = (service: string) =>
      config.get("endpoints").items?.[0]?.entries.get(service)?.value ??
        variables[`AWS_ENDPOINT_URL_${service.toUpperCase().replace("53", "_53")}`] ??
        variables.AWS_ENDPOINT_URL;

    async function call(body, {
      service = "ec2",
      path = "/",
      region = "us-east-1",
      key = settings.access_key,
      secret = secretOf(key),
      token = undefined,
      headers = {},
      url = endpoint(service),
      through = proxy,
      signal = undefined,
    } = {}) {
      const [origin, method] = [new URL(url), body === undefined ? "GET" : "POST"];
      const target = origin.pathname.replace(/\/$/, "") + path;
      const [pathOnly, query] = target.split("?");
      const form = body?.startsWith("Action=") && { "content-type": "application/x-www-form-urlencoded" };
      const credentials = { accessKeyId: key, secretAccessKey: secret, sessionToken: token };
      const signer = new SignatureV4({ service, region, credentials, sha256: Hash.bind(null, "sha256") });
      const signed = await signer.sign({
        method,
        body,
        path: pathOnly,
        query: Object.fromEntries(new URLSearchParams(query)),
        headers: { host: origin.host, ...form },
      });
      const all = { "accept-encoding": "gzip", ...signed.headers, ...headers };
      const request = await requestThrough(through, ca, origin, {
        method,
        signal,
        path: target,
        headers: all,
      });
      const [response] = await once(request.end(body), "response");
      const text = `${await buffer(response)}`;
      return { status: response.statusCode, headers: response.headers, body: text, sent: all };
    }
    /** What the provider asks while it is configured. */
    const identify = (signer) => call("Action=GetCallerIdentity", { service: "sts", ...signer });
    return { route, config, proxy, ca, endpoint, call, identify };
  }
  return { ...gateway, connect, graceful, urgent, warnings };
}

export const CHANGE = "Action=CreateVolume&Version=2016-11-15";
export const LONE_READ = "Action=DescribeInstanceAttribute&Version=2016-11-15&Attribute=userData";
export const describeVolume = (n: number) =>
  `Action=DescribeVolumes&Version=2016-11-15&VolumeId.1=vol-0000000${n}`;

/** Answers a DescribeVolumes with every volume that it names. */
export function volumes({ body }) {
  const items = (body.match(/vol-\w+/g) ?? []).map((id) => `<item><volumeId>${id}</volumeId></item>`);
  return new Response(
    `<DescribeVolumesResponse><volumeSet>${items.join("")}</volumeSet></DescribeVolumesResponse>`,
  );
}

/** Has the provider read two volumes, which the gateway merges into one call if it may sign. */
export function readTwoVolumes({ route, call }, signer = {}, first = 1) {
  const numbers = [first, first + 1];
  route.willRefresh(numbers.map((n) => ({ type: "aws_ebs_volume", attributes: { id: `vol-0000000${n}` } })));
  return Promise.all(numbers.map((n) => call(describeVolume(n), signer)));
}
