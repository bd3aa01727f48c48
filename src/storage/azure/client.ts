/** Sets up Azure's library so that it sends each request once, through holdfast's own connections. */
import { Readable } from "node:stream";
import { toHttpHeadersLike } from "@azure/core-http-compat";
import { createHttpHeaders } from "@azure/core-rest-pipeline";
import {
  ContainerClient,
  type HttpOperationResponse,
  newPipeline,
  type RequestPolicyFactory,
  StorageSharedKeyCredential,
  type WebResource,
} from "@azure/storage-blob";
import type { HttpSender } from "../../platform/network/http.ts";
import type { StorageAccount } from "./account.ts";

/** The library asks for the newest version, which reaches some regions and clouds months after others. */
const SERVICE_VERSION = "2023-11-03";

const askForServiceVersion: RequestPolicyFactory = {
  create: (next) => ({
    sendRequest(request: WebResource): Promise<HttpOperationResponse> {
      request.headers.set("x-ms-version", SERVICE_VERSION);
      return next.sendRequest(request);
    },
  }),
};

async function exchange(send: HttpSender, request: WebResource): Promise<HttpOperationResponse> {
  const { method, streamResponseStatusCodes } = request;
  const { status, headers, body } = await send({
    method,
    url: new URL(request.url),
    headers: request.headers.toJson(),
    // Azure refuses a PUT without a length.
    body: method === "PUT" ? request.body ?? new Uint8Array() : undefined,
  });
  return {
    request,
    status,
    headers: toHttpHeadersLike(createHttpHeaders(headers as Record<string, string>)),
    ...streamResponseStatusCodes?.has(status)
      ? { readableStreamBody: Readable.from([body]) }
      : { bodyAsText: new TextDecoder().decode(body) },
  };
}

export function containerClient(url: string, account: StorageAccount, send: HttpSender): ContainerClient {
  const { name, authorisation: by } = account;
  const credential = by.kind === "key" ? new StorageSharedKeyCredential(name, by.key) : by.kind === "token"
    // The session keeps and renews the token, so the library is told that it has expired.
    ? { getToken: async () => ({ token: await by.token(), expiresOnTimestamp: 0 }) }
    : undefined;
  const pipeline = newPipeline(credential, {
    httpClient: { sendRequest: (request) => exchange(send, request) },
    retryOptions: { maxTries: 1 },
  });
  pipeline.factories.unshift(askForServiceVersion);
  return new ContainerClient(by.kind === "sas" ? `${url}?${by.query}` : url, pipeline);
}
