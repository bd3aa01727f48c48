/**
 * Route 53 and CloudFront answer a repeated `CallerReference` with "already exists", not with the object. So such
 * a create is looked up in the listing at the path that it was posted to. Both services give an object in the
 * same form as they answer its create.
 */
import { type Call, errorCodeOf, pathOf } from "../call.ts";
import { bodyText, type ProxiedResponse } from "../http.ts";
import { elementText } from "../route53/xml.ts";
import type { RequestParameter } from "./log.ts";

/** The item of each listing. Route 53's other creates do return the object for a repeated reference. */
const ITEMS: ReadonlyMap<string, string> = new Map([
  ["hostedzone", "HostedZone"],
  ["delegationset", "DelegationSet"],
  ["distribution", "DistributionSummary"],
  ["public-key", "PublicKeySummary"],
  ["cloudfront", "CloudFrontOriginAccessIdentitySummary"],
]);

function itemOf(call: Call): string | undefined {
  return ITEMS.get(pathOf(call).split("/").at(-1)!);
}

export function needsLookup(call: Call, [name]: RequestParameter): boolean {
  return name === "CallerReference" && itemOf(call) !== undefined;
}

/** The object that `create` made with this reference, or undefined if there is none. Throws if it cannot tell. */
export async function findByReference(
  create: Call,
  reference: string,
  compose: (call: Call) => Promise<ProxiedResponse>,
): Promise<ProxiedResponse | undefined> {
  const [path, item] = [pathOf(create), itemOf(create)!];
  const markerName = create.signature?.service === "route53" ? "marker" : "Marker";
  async function get(target: string): Promise<ProxiedResponse> {
    const response = await compose({
      ...create,
      method: "GET",
      target,
      headers: {},
      body: Buffer.of(),
      isRead: true,
    });
    if (response.status === 200) return response;
    throw new Error(
      `looking for the object at ${path} failed with ${errorCodeOf(response) ?? response.status}`,
    );
  }
  for (let query: string | undefined = ""; query !== undefined;) {
    const page = bodyText(await get(path + query));
    for (const listed of page.split(`<${item}>`).slice(1)) {
      // CloudFront's listings leave the reference out.
      if ((elementText(listed, "CallerReference") ?? reference) !== reference) continue;
      const object = await get(`${path}/${elementText(listed, "Id")?.split("/").at(-1)}`);
      if (elementText(bodyText(object), "CallerReference") === reference) return { ...object, status: 201 };
    }
    const marker = elementText(page, "IsTruncated") === "false" ? undefined : elementText(page, "NextMarker");
    query = marker ? `?${markerName}=${encodeURIComponent(marker)}` : undefined;
  }
  return undefined;
}
