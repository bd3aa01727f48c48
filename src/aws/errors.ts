import type { ErrorDialect } from "../retry/mod.ts";

/** How the AWS SDK for Go words an error: `api error CODE: ...`, or `RequestID: ID, CODE: ...` for a modelled one. */
const CODE = /(?:api error |RequestID: [^,\n]{0,256}, (?:HostID: [^,\n]{0,256}, )?)(?!HostID:)([A-Z][\w.]+):/;

/** The error codes that the AWS SDKs themselves repeat. */
const TRANSIENT_CODES = [
  [/^(Throttl\w+|\w*Throttled(Exception)?|TooManyRequests\w*|RequestLimitExceeded|SlowDown)$/, "throttled"],
  [/^(ProvisionedThroughputExceededException|BandwidthLimitExceeded|PriorRequestNotComplete)$/, "throttled"],
  [/^RequestTimeout(Exception)?$/, "timeout"],
  [/^(ServiceUnavailable(Exception)?|Unavailable)$/, "service unavailable"],
] as const;

/** The errors of every provider that is built on the AWS SDK for Go. */
export const ERROR_DIALECT: ErrorDialect = {
  codeIn(text: string): ReturnType<ErrorDialect["codeIn"]> {
    const code = CODE.exec(text)?.[1];
    return code === undefined
      ? undefined
      : { transient: TRANSIENT_CODES.find(([codes]) => codes.test(code))?.[1] };
  },
};
