import type { Fields } from "./fields.ts";
import { joinArray, joinObject } from "./json_text.ts";
import type { CheckResult, CheckStatus } from "./model.ts";

const STATUSES: readonly CheckStatus[] = ["pass", "fail", "error", "unknown"];

export function decodeCheck(fields: Fields): CheckResult {
  return {
    // Later releases of Terraform and OpenTofu add kinds. holdfast accepts any, since it only writes such a
    // result back.
    objectKind: fields.requiredString("object_kind") as CheckResult["objectKind"],
    configAddress: fields.requiredString("config_addr"),
    status: fields.oneOf("status", STATUSES),
    objects: fields.objects("objects").map((object) => ({
      address: object.requiredString("object_addr"),
      status: object.oneOf("status", STATUSES),
      failureMessages: object.strings("failure_messages"),
      ...object.unknown(),
    })),
    ...fields.unknown(),
  };
}

function encodeCheck(result: CheckResult): string {
  const objects = result.objects.map(({ address, status, failureMessages, unknownFields }) =>
    joinObject([
      ["object_addr", JSON.stringify(address)],
      ["status", JSON.stringify(status)],
      ["failure_messages", failureMessages.length > 0 ? JSON.stringify(failureMessages) : undefined],
      ...unknownFields ?? [],
    ])
  );
  return joinObject([
    ["object_kind", JSON.stringify(result.objectKind)],
    ["config_addr", JSON.stringify(result.configAddress)],
    ["status", JSON.stringify(result.status)],
    ["objects", objects.length > 0 ? joinArray(objects) : "null"],
    ...result.unknownFields ?? [],
  ]);
}

export function encodeChecks(results: readonly CheckResult[]): string {
  return results.length > 0 ? joinArray(results.map(encodeCheck)) : "null";
}
