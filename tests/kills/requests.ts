/** Requests to moto in each of AWS's protocols. `$id` stands for an object's id, and `$parent` for its parent's. */

export interface MotoRequest {
  readonly service: string;
  readonly method: string;
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

export function query(service: string): (action: string) => MotoRequest {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return (action) => ({ service, method: "POST", path: "/", headers, body: `Action=${action}` });
}

export function json(service: string, prefix: string): (action: string, input?: object) => MotoRequest {
  return (action, input = {}) => ({
    service,
    method: "POST",
    path: "/",
    headers: { "content-type": "application/x-amz-json-1.1", "x-amz-target": `${prefix}.${action}` },
    body: JSON.stringify(input),
  });
}

export function rest(service: string, base = ""): (method: string, path: string) => MotoRequest {
  return (method, path) => ({ service, method, path: base + path });
}

/** moto checks no signature, but finds the service by its scope. */
export async function ask(url: string, request: MotoRequest, ids: { id?: string; parent?: string } = {}) {
  const fill = (text: string) => text.replace(/\$(id|parent)/g, (_, name) => ids[name]);
  const scope = `testtest/20260101/us-east-1/${request.service}/aws4_request`;
  const response = await fetch(url + fill(request.path), {
    method: request.method,
    headers: { ...request.headers, authorization: `AWS4-HMAC-SHA256 Credential=${scope}, Signature=0` },
    body: request.body && fill(request.body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`moto refused ${JSON.stringify({ ...request, ...ids })}: ${text}`);
  return text;
}

/** The values of an XML element or a JSON member, wherever it stands. */
export function valuesOf(answer: string, field: string): string[] {
  const pattern = new RegExp(
    `<${field}>\\s*([^<\\s]+)\\s*<|"${field}":\\s*(?:"([^"]+)"|(\\[[^\\]]*\\]))`,
    "g",
  );
  return [...answer.matchAll(pattern)].flatMap(([, xml, text, list]) =>
    list ? JSON.parse(list) : xml ?? text
  );
}
