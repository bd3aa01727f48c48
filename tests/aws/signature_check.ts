/** Signature Version 4 as a server checks it, from the specification and with none of the SDK's code. */
import { createHash, createHmac } from "node:crypto";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const escaped = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

/** The key, region and service of a valid signature, in a header or in the query. */
export function checkSignature(method: string, url: URL, headers: Headers, body: string, secretOf) {
  const field = (name: string) =>
    url.searchParams.get(`X-Amz-${name}`) ??
      new RegExp(`${name}=([^,]+)`).exec(headers.get("authorization") ?? "")?.[1] ?? "";
  const [key, ...scope] = field("Credential").split("/");
  if (!key) return undefined;
  const canonical = [
    method,
    url.pathname.split("/").map(escaped).join("/"),
    [...url.searchParams].filter(([name]) => name !== "X-Amz-Signature")
      .sort(([a], [b]) => a < b ? -1 : 1).map((pair) => pair.map(escaped).join("=")).join("&"),
    ...field("SignedHeaders").split(";").map((name) => `${name}:${headers.get(name)}`),
    "",
    field("SignedHeaders"),
    sha256(body),
  ].join("\n");
  const toSign = [
    "AWS4-HMAC-SHA256",
    headers.get("x-amz-date") ?? field("Date"),
    scope.join("/"),
    sha256(canonical),
  ];
  const signature = [...scope, toSign.join("\n")]
    .reduce((secret, part) => createHmac("sha256", secret).update(part).digest(), `AWS4${secretOf(key)}`);
  const valid = signature.toString("hex") === field("Signature") && field("SignedHeaders").includes("host");
  return valid ? { key, region: scope[1], service: scope[2] } : undefined;
}
