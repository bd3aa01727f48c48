import type { NodeHttpHandler } from "@smithy/node-http-handler";
import { awsCredentials, type Credentials, type Keys, readProfile, requestHandler } from "../../aws/mod.ts";
import { DiagnosticError, fail } from "../../diagnostics/mod.ts";
import { TransientError } from "../errors.ts";
import { reportUnreachable, type RequestTiming, type Retry, retryBriefly } from "../retry.ts";
import type { AwsService, AwsSettings } from "./aws_settings.ts";
import { AwsRefusal, describe, hasExpired, hasUnknownKeys, isTransient, statusOf } from "./errors.ts";

interface ClientConfig {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly ignoreConfiguredEndpointUrls: true;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
  readonly requestHandler: NodeHttpHandler;
  readonly maxAttempts: number;
  readonly retryMode: string;
}

/** What SDK clients need to reach AWS. The credentials have been checked as the settings ask. */
export interface AwsConnection {
  clientConfig(service: AwsService): ClientConfig & { credentials(): Promise<Keys> };
  /**
   * Sends the request once. It throws a `TransientError` or an `AwsRefusal` whose message begins with
   * `doing`.
   */
  send<T>(doing: string, request: () => Promise<T>): Promise<T>;
}

const REGION = /^(af|ap|ca|cn|eu|eusc|il|me|mx|sa|us)(-[a-z]+)+-\d+$/;

function sender(credentials: Credentials): AwsConnection["send"] {
  // The source of the credentials has worked before, so its failure counts as transient.
  const obtained = (keys: Promise<Keys>): Promise<Keys> =>
    keys.catch((thrown) =>
      Promise.reject(new TransientError(describe("renewing the AWS credentials", thrown)))
    );
  return async (doing, request) => {
    const used = await obtained(credentials.current());
    try {
      return await request();
    } catch (thrown) {
      let transient = isTransient(thrown);
      if (credentials.renewable && (hasExpired(thrown) || hasUnknownKeys(thrown))) {
        const renewed = await obtained(credentials.renew(used));
        transient = hasExpired(thrown) || renewed.accessKeyId !== used.accessKeyId;
      }
      if (!transient) throw new AwsRefusal(doing, thrown);
      throw new TransientError(describe(doing, thrown), { cause: thrown });
    }
  };
}

async function requireCredentials(credentials: Credentials, retry: Retry): Promise<void> {
  try {
    await retry(() =>
      credentials.current().catch((thrown) => {
        if (statusOf(thrown) === undefined || !isTransient(thrown)) throw thrown;
        throw new TransientError(describe("asking for AWS credentials", thrown));
      })
    );
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) throw thrown;
    fail(
      "No valid credential sources found",
      `${describe("Looking for AWS credentials for S3", thrown)}. Set AWS_PROFILE, or ` +
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or correct the role that is to be assumed.",
    );
  }
}

async function checkAccount(
  connection: AwsConnection,
  { accounts }: AwsSettings,
  retry: Retry,
): Promise<void> {
  if (!accounts) return;
  const { STS } = await import("@aws-sdk/client-sts");
  const sts = new STS(connection.clientConfig("sts"));
  const doing = 'asking STS who the caller is, which "skip_credentials_validation" turns off';
  const { Account: account = "" } = await retry(() =>
    connection.send(doing, () => sts.getCallerIdentity({}))
  );
  const { allowed, forbidden } = accounts;
  if (!forbidden.includes(account) && (allowed.length === 0 || allowed.includes(account))) return;
  const rule = allowed.length > 0 ? 'is not in "allowed_account_ids"' : 'is in "forbidden_account_ids"';
  fail("AWS account not allowed", `The credentials are those of the account ${account}, which ${rule}.`);
}

export async function connectToAws(
  settings: AwsSettings,
  timing: RequestTiming,
  refuse: (problem: string) => never,
): Promise<AwsConnection> {
  const profile = await readProfile(settings.credentials);
  const region = settings.region ?? profile.values.region ??
    refuse('"region" is not set. Set it, or AWS_REGION or AWS_DEFAULT_REGION.');
  if (settings.validateRegion && !REGION.test(region)) {
    refuse(`"${region}" is not an AWS region. For another store, set "skip_region_validation".`);
  }
  const caBundlePath = settings.transport.caBundlePath ?? profile.values.ca_bundle;
  const handler = await requestHandler(
    { ...settings.transport, caBundlePath },
    timing.requestTimeoutMs,
    refuse,
  );
  const configFor = (service: AwsService): ClientConfig => {
    const endpoint = settings.endpoints[service] ?? profile.endpoint(service);
    return {
      region: service === "sts" ? settings.stsRegion ?? region : region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      useFipsEndpoint: !endpoint && (settings.fips || profile.values.use_fips_endpoint === "true"),
      useDualstackEndpoint: !endpoint &&
        (settings.dualStack || profile.values.use_dualstack_endpoint === "true"),
      requestHandler: handler,
      // A retry inside the SDK would hide that a conditional write may already have happened.
      maxAttempts: 1,
      retryMode: settings.retryMode ?? "standard",
    };
  };
  const credentials = awsCredentials(settings.credentials, {
    sts: configFor("sts"),
    sso: { endpoint: configFor("sso").endpoint, requestHandler: handler },
  });
  // Without `memoized`, each client would keep the keys in a cache of its own, and miss a renewal.
  const provider = Object.assign(async (): Promise<Keys> => ({ ...await credentials.current() }), {
    memoized: true,
  });
  const connection: AwsConnection = {
    clientConfig: (service: AwsService) => ({ ...configFor(service), credentials: provider }),
    send: sender(credentials),
  };
  const retry = reportUnreachable(retryBriefly(settings.maxRetries, timing));
  await requireCredentials(credentials, retry);
  await checkAccount(connection, settings, retry);
  return connection;
}
