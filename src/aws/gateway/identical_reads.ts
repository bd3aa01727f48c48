/**
 * Lets one call answer the identical reads that many resources make. Each `aws_kms_alias` lists all aliases, and
 * each instance of a module reads the same data sources. The call keeps the provider's signature, so this needs no
 * credentials. EC2 has its own sharing, which also works after a change.
 */
import type { SharedContext } from "./batcher.ts";
import { type Call, pathOf, type SendCall } from "./call.ts";
import { bodyText, formatOrigin, type ProxiedResponse, wholeBody } from "./http.ts";
import { sharedReads, withoutDate } from "./service.ts";

/**
 * The reads that may be shared, by the service's name in a signature. A pattern matches the end of a REST call's
 * path. A read's name alone does not make it safe: each GetRandomPassword must get another answer, and the provider
 * polls some reads of S3, SQS and SNS.
 */
export const SHARED_READS: ReadonlyMap<string, readonly (string | RegExp)[]> = new Map(Object.entries({
  events: ["ListTargetsByRule"],
  iam: [
    "GetPolicy",
    "GetPolicyVersion",
    "GetRole",
    "GetRolePolicy",
    "ListAttachedGroupPolicies",
    "ListAttachedRolePolicies",
    "ListAttachedUserPolicies",
    "ListPolicies",
    "ListRoles",
  ],
  kms: ["DescribeKey", "ListAliases"],
  lambda: [/\/2015-03-31\/functions\/[^/]+\/policy$/],
  organizations: [
    "DescribeOrganization",
    "ListAccounts",
    "ListAWSServiceAccessForOrganization",
    "ListRoots",
    "ListTargetsForPolicy",
  ],
  route53: [/\/2013-04-01\/hostedzone$/, /\/2013-04-01\/tags\/hostedzone\/[^/]+$/],
  ssm: ["GetParameter"],
  sso: ["DescribePermissionSet", "ListInstances", "ListManagedPoliciesInPermissionSet", "ListPermissionSets"],
  sts: ["GetCallerIdentity"],
}));

/**
 * The provider repeats these until a policy or a role that was just made shows up, so their answers serve later
 * reads only briefly.
 */
const POLLED: readonly (string | undefined)[] = ["GetRole", "ListPolicies"];
const POLLED_MAX_AGE_MS = 10_000;

type WholeResponse = ProxiedResponse & { readonly body: Buffer };

/** Equal for two calls that ask the same of the same endpoint, as the same caller. Undefined if `call` is not shared. */
function keyOf(call: Call): string | undefined {
  const { signature, action, method, origin, target } = call;
  if (signature === undefined || !call.isRead || !Buffer.isBuffer(call.body)) return undefined;
  const isListed = SHARED_READS.get(signature.service)
    ?.some((read) => read instanceof RegExp ? method === "GET" && read.test(pathOf(call)) : read === action);
  return isListed
    ? JSON.stringify([signature, formatOrigin(origin), target, action, bodyText(call)])
    : undefined;
}

/** Wraps `send`, which answers the calls of one provider block. Nothing is shared once the run has changed something. */
export function shareIdenticalReads(send: SendCall, { gatewayStatus, graceful }: SharedContext): SendCall {
  const context = { graceful, countSaved: (calls: number) => gatewayStatus.savedCalls += calls };
  const hasChanged = (): boolean => gatewayStatus.changed;
  const steady = sharedReads<WholeResponse>(context, hasChanged);
  const polled = sharedReads<WholeResponse>(context, hasChanged, POLLED_MAX_AGE_MS);
  return (call) => {
    // After a change, a read would have to wait for others to share with, and that would slow every create.
    const key = hasChanged() ? undefined : keyOf(call);
    if (key === undefined) return send(call);
    return (POLLED.includes(call.action) ? polled : steady).read(key, async () => {
      // Others may wait for this answer, so the call goes on if its own sender stops listening.
      const response = await send({ ...call, abandoned: new AbortController().signal });
      const whole = { ...response, body: await wholeBody(response) };
      return whole.status === 200 ? withoutDate(whole) : whole;
    });
  };
}
