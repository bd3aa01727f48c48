import { type Call, isForm } from "./call.ts";
import { bodyText, type ProxiedResponse } from "./http.ts";
import { elementText } from "./route53/xml.ts";

/** Whose each of a provider's access keys is, as AWS itself has told the provider while it set itself up. */
export class Identities {
  readonly #arns: Map<string, string> = new Map();

  /** Takes note of an answer that says who a key belongs to. */
  observe(call: Call, response: ProxiedResponse): void {
    const { action = "", signature } = call;
    const isIssued = action.startsWith("AssumeRole");
    const isOwn = action === "GetCallerIdentity" ||
      (action === "GetUser" && !bodyText(call).includes("UserName="));
    // Other services have actions of these names, whose answers hold what users wrote.
    const isIdentityService = isForm(call) && ["sts", "iam", undefined].includes(signature?.service);
    if (response.status !== 200 || !isIdentityService || !(isIssued || isOwn)) return;
    const answer = bodyText(response);
    const [key, arn] = [
      isIssued ? elementText(answer, "AccessKeyId") : signature?.accessKeyId,
      elementText(answer, "Arn"),
    ];
    if (key !== undefined && arn !== undefined) this.#arns.set(key, arn);
  }

  arnOf(accessKeyId: string): string | undefined {
    return this.#arns.get(accessKeyId);
  }

  accountOf(accessKeyId: string): string | undefined {
    return this.arnOf(accessKeyId)?.split(":")[4] || undefined;
  }
}

/** Two sessions of one role are the same principal. */
export function isSamePrincipal(a: string, b: string): boolean {
  const principal = (arn: string): string => arn.replace(/(:assumed-role\/[^/]+)\/.*$/, "$1");
  return principal(a) === principal(b);
}
