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
import { checkSignature } from "./signature_check.ts";

const strings = (names: string) => names.split(" ").map((name) => [name, STRING] as const);
const BLOCK = objectType([
  ...strings("region access_key secret_key token profile http_proxy https_proxy no_proxy custom_ca_bundle"),
  ...["insecure", "use_fips_endpoint", "use_dualstack_endpoint"].map((name) => [name, BOOL] as const),
  ["endpoints", setType(objectType(strings("ec2 route53 sts sso")))],
  ["assume_role", listType(objectType(strings("role_arn session_name external_id")))],
  ["assume_role_with_web_identity", listType(objectType(strings("role_arn web_identity_token")))],
]);

export const blockOf = (settings) => valueFromJson(parseJson(JSON.stringify(settings)), BLOCK);
export const secretOf = (key: string) => `secret/${key}`;
export const keys = (key: string) => ({ access_key: key, secret_key: secretOf(key) });
export const refusal = (status: number, code: string) =>
  new Response(`<Error><Code>${code}</Code></Error>`, { status });

/** A role's key tells its whole descent, such as `base.first.second`. */
function issue({ key = "token" }, parameters: URLSearchParams) {
  const [action, role] = [parameters.get("Action"), parameters.get("RoleArn")!.split("/").at(-1)];
  if (role === "denied") {
    return new Response(
      "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not you</Message></Error></ErrorResponse>",
      { status: 403 },
    );
  }
  const issued =
    `<AccessKeyId>${key}.${role}</AccessKeyId><SecretAccessKey>${
      secretOf(`${key}.${role}`)
    }</SecretAccessKey>` +
    `<SessionToken>session</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>`;
  return new Response(
    `<${action}Response><${action}Result><Credentials>${issued}</Credentials></${action}Result></${action}Response>`,
  );
}

/** Refuses what is not signed well, hands out roles and SSO keys, and records every other call. */
export function startAws(respond = (_call) => new Response("<Done/>"), tls = {}) {
  const [calls, issued] = [[], []];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, async (request) => {
    const { method, headers } = request;
    const [url, body] = [new URL(request.url), await request.text()];
    const parameters = new URLSearchParams(body);
    if (url.pathname === "/federation/credentials") {
      const key = `sso.${url.searchParams.get("role_name")}`;
      return Response.json({
        roleCredentials: {
          accessKeyId: key,
          secretAccessKey: secretOf(key),
          sessionToken: "session",
          expiration: 4e12,
        },
      });
    }
    const signed = checkSignature(method, url, headers, body, secretOf);
    if (!signed && !parameters.has("WebIdentityToken")) return refusal(403, "SignatureDoesNotMatch");
    if (parameters.has("RoleArn")) {
      issued.push(parameters);
      return issue(signed ?? {}, parameters);
    }
    calls.push({ ...signed, method, url, headers, body, parameters });
    return await respond(calls.at(-1));
  });
  const { port } = server.addr;
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    calls,
    issued,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** `dir` is also the home folder. The default one does not exist. */
export function openGateway(env, { dir = `${import.meta.dirname}/nowhere`, parallelism = 10 } = {}) {
  const [graceful, urgent, warnings] = [new AbortController(), new AbortController(), [] as string[]];
  const gateway = createGateway({
    parallelism,
    dir,
    env: { HOME: dir, AWS_EC2_METADATA_DISABLED: "true", AWS_REGION: "us-east-1", ...env },
    graceful: graceful.signal,
    urgent: urgent.signal,
    onWarning: ({ summary }) => warnings.push(summary),
  });

  /** Routes a block, and calls as its provider would. */
  async function connect(settings = keys("me")) {
    const route = await gateway.route("aws", blockOf(settings));
    if (!route) return undefined;
    const endpoint = (service: string) =>
      route.config.entries.get("endpoints").items[0].entries.get(service).value;
    async function call(
      body,
      {
        service = "ec2",
        path = "/",
        region = "us-east-1",
        key = settings.access_key,
        token = "",
        headers = {},
        url = endpoint(service),
        signal = undefined,
      } = {},
    ) {
      const response = await fetch(url + path, {
        method: body === undefined ? "GET" : "POST",
        body,
        signal,
        headers: {
          authorization:
            `AWS4-HMAC-SHA256 Credential=${key}/20260101/${region}/${service}/aws4_request, Signature=0`,
          ...token && { "x-amz-security-token": token },
          ...headers,
        },
      });
      return { status: response.status, headers: response.headers, body: await response.text() };
    }
    return { route, endpoint, call };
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
