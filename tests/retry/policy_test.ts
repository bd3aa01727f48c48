import assert from "node:assert/strict";
import { ERROR_DIALECT } from "../../src/aws/mod.ts";
import { nextRetry } from "../../src/retry/mod.ts";

const DEFAULT = { retries: 3, rules: [], dialect: ERROR_DIALECT };
const attempt = (texts, more = {}) => ({
  type: "t",
  action: "delete",
  number: 1,
  failures: texts.map((text) => ({ text })),
  ...more,
});
const aws = (status, rest) =>
  `deleting X: operation error EC2: DeleteX, https response error StatusCode: ${status}, RequestID: 1f-2, ${rest}`;

const REASONS = [
  [aws(503, "api error RequestLimitExceeded: Request limit exceeded."), "throttled"],
  [aws(400, "ThrottlingException: Rate exceeded"), "throttled"],
  [aws(400, "api error PriorRequestNotComplete: wait"), "throttled"],
  [aws(502, "api error UnknownError: UnknownError"), "HTTP 502"],
  [aws(400, "api error InvalidParameterValue: the function timed out"), undefined],
  [aws(400, "api error VpcLimitExceeded: The maximum number of VPCs has been reached."), undefined],
  [aws(400, "api error DependencyViolation: has dependencies"), undefined],
  [aws(403, "api error AccessDenied: too many requests are not yours"), undefined],
  ["timeout while waiting for state to become 'deleted' (last state: 'deleting', timeout: 20m0s)", "timeout"],
  [`unexpected response code '400': {"error": "plan errors: Timeout Exceeded"}`, "timeout"],
  [`unexpected response code '404': {"error": "request timed out"}`, undefined],
  [`unexpected response code '504': `, "HTTP 504"],
  ["googleapi: Error 503: backend error", "HTTP 503"],
  ["googleapi: Error 403: Rate Limit Exceeded, rateLimitExceeded", "throttled"],
  ["unexpected status 429 (429 Too Many Requests)", "throttled"],
  ["StatusCode=409 -- Original Error: operation timed out", undefined],
  ["unexpected status 500: internal error", undefined],
  [
    'Delete "https://api": read tcp 10.0.0.1:5->10.0.0.2:443: read: connection reset by peer',
    "connection reset",
  ],
  ['Get "https://api": EOF', "connection reset"],
  ['Get "https://api": net/http: TLS handshake timeout', "timeout"],
  ["context deadline exceeded", "timeout"],
  ["context canceled", undefined],
  ["request timeout must be between 1 and 60", undefined],
  ["invalid value for timeout: 503", undefined],
  ["bucket name-502 is not empty", undefined],
];

Deno.test("structure decides before wording whether a failure is transient", () => {
  for (const [text, reason] of REASONS) {
    assert.equal(nextRetry(DEFAULT, attempt([text]))?.reason, reason, text);
  }
  const reasonFor = (failure) =>
    nextRetry(DEFAULT, attempt([], { failures: [{ text: "", ...failure }] }))?.reason;
  assert.deepEqual([{ grpcStatus: 14 }, { grpcStatus: 12 }, { crashed: true }].map(reasonFor), [
    "service unavailable",
    undefined,
    "provider crashed",
  ]);
});

Deno.test("one permanent error, or none at all, prevents a retry", () => {
  assert.equal(nextRetry(DEFAULT, attempt(["timed out", "denied"])), undefined);
  assert.equal(nextRetry(DEFAULT, attempt([])), undefined);
});

Deno.test("waits double from two seconds, within a quarter, for three retries", () => {
  const delays = (random) =>
    [1, 2, 3, 4].map((number) =>
      nextRetry(DEFAULT, attempt(["timed out"], { number }), () => random)?.delayMs
    );
  assert.deepEqual([0, 0.5, 1].map(delays), [[1500, 3000, 6000, undefined], [2000, 4000, 8000, undefined], [
    2500,
    5000,
    10000,
    undefined,
  ]]);
});

Deno.test("only a rule that names create repeats one", () => {
  const create = attempt(["timed out"], { action: "create" });
  assert.equal(nextRetry(DEFAULT, create), undefined);
  assert.equal(nextRetry({ retries: 3, rules: [{ attempts: 9 }] }, create), undefined);
  assert.equal(nextRetry({ retries: 3, rules: [{ actions: ["create"] }] }, create)?.attempts, 4);
});

Deno.test("the first matching rule adds, overrides or forbids, and no retries means none", () => {
  const rules = [
    { matchesType: (type) => type === "never", attempts: 1 },
    { matchesText: (text) => text === "busy", attempts: 6, delayMs: 100, maxDelayMs: 150 },
  ];
  assert.equal(nextRetry({ retries: 3, rules }, attempt(["timed out"], { type: "never" })), undefined);
  assert.equal(nextRetry({ retries: 3, rules }, attempt(["busy"], { number: 5 }))?.delayMs, 150);
  assert.equal(nextRetry({ retries: 0, rules }, attempt(["busy"])), undefined);
});
