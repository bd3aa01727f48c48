/** A stand-in for AWS that checks signatures, and plays STS, SSO and a container's source of credentials. */
import { checkSignature } from "./signature_check.ts";

export const secretOf = (key: string) => `secret/${key}`;
export const roleArn = (name: string) => `arn:aws:iam::123456789012:role/${name}`;
export const refusal = (status: number, code: string) =>
  new Response(`<Error><Code>${code}</Code></Error>`, { status });

const EXPIRATION = "2999-01-01T00:00:00Z";
const stsAnswer = (action: string, result: string) =>
  new Response(`<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`);

/** A role's key tells its whole descent, such as `base.first.second`. Any other key is a user's. */
function arnOf(key: string) {
  const [user, ...roles] = key.split(".");
  return roles.length > 0
    ? `arn:aws:sts::123456789012:assumed-role/${roles.at(-1)}/${user}`
    : `arn:aws:iam::123456789012:user/${user}`;
}

function assumeRole({ key = "token" }, parameters: URLSearchParams) {
  const role = parameters.get("RoleArn")!.split("/").at(-1);
  if (role === "denied") {
    return new Response(
      "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not you</Message></Error></ErrorResponse>",
      { status: 403 },
    );
  }
  const issued = `${key}.${role}`;
  return stsAnswer(
    parameters.get("Action")!,
    `<Credentials><AccessKeyId>${issued}</AccessKeyId><SecretAccessKey>${
      secretOf(issued)
    }</SecretAccessKey>` +
      `<SessionToken>session</SessionToken><Expiration>${EXPIRATION}</Expiration></Credentials>` +
      `<AssumedRoleUser><Arn>${arnOf(issued)}</Arn></AssumedRoleUser>`,
  );
}

/**
 * `issued` has the parameters of each role that was assumed, and `identified` each key that asked STS who it is.
 * Every other call that is signed well goes to `respond`, and into `calls`.
 */
export function startAws(respond = (_call) => new Response("<Done/>"), options = {}) {
  const [calls, issued, identified] = [[], [], []];
  const listen = { hostname: "127.0.0.1", port: 0, onListen() {}, ...options };
  const server = Deno.serve(listen, async (request) => {
    const { method, headers } = request;
    const [url, body] = [new URL(request.url), await request.text()];
    const parameters = new URLSearchParams(body);
    if (url.pathname === "/federation/credentials") {
      const accessKeyId = `sso.${url.searchParams.get("role_name")}`;
      const secretAccessKey = secretOf(accessKeyId);
      return Response.json({
        roleCredentials: { accessKeyId, secretAccessKey, sessionToken: "session", expiration: 4e12 },
      });
    }
    if (url.pathname === "/container") {
      const keys = { AccessKeyId: "machine", SecretAccessKey: secretOf("machine") };
      return Response.json({ ...keys, Token: "session", Expiration: EXPIRATION });
    }
    const signed = checkSignature(method, url, headers, body, secretOf);
    if (!signed && !parameters.has("WebIdentityToken")) return refusal(403, "SignatureDoesNotMatch");
    if (parameters.has("RoleArn")) {
      issued.push(parameters);
      return assumeRole(signed ?? {}, parameters);
    }
    if (parameters.get("Action") === "GetCallerIdentity") {
      identified.push(signed.key);
      return stsAnswer("GetCallerIdentity", `<Arn>${arnOf(signed.key)}</Arn><Account>123456789012</Account>`);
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
    identified,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
