import type { ObjectCannedACL } from "@aws-sdk/client-s3";
import type { Arguments } from "../../values/mod.ts";

export interface BucketSettings {
  readonly name: string;
  readonly pathStyle: boolean;
  readonly checksums: boolean;
  readonly acl?: ObjectCannedACL;
  readonly encryption?:
    | { readonly kind: "s3" }
    | { readonly kind: "kms"; readonly keyId: string }
    /** The key is in base64. */
    | { readonly kind: "customer"; readonly key: string };
}

const ACLS = [
  "private",
  "public-read",
  "public-read-write",
  "aws-exec-read",
  "authenticated-read",
  "bucket-owner-read",
  "bucket-owner-full-control",
] as const;

/** As in Terraform and OpenTofu, a KMS key or a customer key is used only if `encrypt` is set. */
function encryption(given: Arguments): BucketSettings["encryption"] {
  const keyId = given.text("kms_key_id");
  const key = given.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  if (keyId && key) {
    given.refuse(
      '"kms_key_id" and "sse_customer_key" (or AWS_SSE_CUSTOMER_KEY) exclude each other. Keep one.',
    );
  }
  if (key && !/^[A-Za-z0-9+/]{43}=$/.test(key)) {
    given.refuse('"sse_customer_key" (or AWS_SSE_CUSTOMER_KEY) must be 32 bytes in base64: 44 characters.');
  }
  if (!given.flag("encrypt")) return undefined;
  return keyId ? { kind: "kms", keyId } : key ? { kind: "customer", key } : { kind: "s3" };
}

export function bucketSettings(given: Arguments, name: string): BucketSettings {
  return {
    name,
    pathStyle: given.flag(given.oneOf("use_path_style", "force_path_style")),
    checksums: !given.flag("skip_s3_checksum"),
    encryption: encryption(given),
    acl: given.choice("acl", ACLS),
  };
}
