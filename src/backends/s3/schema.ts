import {
  type AttributeSchema,
  type BlockSchema,
  BOOL,
  impliedType,
  mapType,
  NUMBER,
  setType,
  STRING,
  type Type,
} from "../../values/mod.ts";

type Attributes = [string, AttributeSchema][];

/** `names` are separated by white space. */
function optional(type: Type, names: string): Attributes {
  return names.split(/\s+/).map((name) => [name, { type, optional: true }]);
}

function blockOf(...groups: Attributes[]): BlockSchema {
  return { attributes: new Map(groups.flat()), blocks: new Map() };
}

function nested(name: string, ...groups: Attributes[]): Attributes {
  const block = blockOf(...groups);
  return [[name, { type: impliedType(block), nested: { nesting: "single", block }, optional: true }]];
}

/** The arguments that Terraform or OpenTofu has, the deprecated ones too. */
export function s3Schema(): BlockSchema {
  const [strings, tags] = [setType(STRING), mapType(STRING)];
  return blockOf(
    [["bucket", { type: STRING, required: true }], ["key", { type: STRING, required: true }]],
    optional(
      STRING,
      `region workspace_key_prefix dynamodb_table acl kms_key_id sse_customer_key
       access_key secret_key token profile shared_credentials_file sts_region retry_mode
       endpoint dynamodb_endpoint iam_endpoint sts_endpoint
       ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode
       custom_ca_bundle http_proxy https_proxy no_proxy
       role_arn session_name external_id assume_role_policy`,
    ),
    optional(
      BOOL,
      `use_lockfile encrypt use_path_style force_path_style insecure use_dualstack_endpoint use_fips_endpoint
       skip_credentials_validation skip_metadata_api_check skip_region_validation skip_requesting_account_id
       skip_s3_checksum`,
    ),
    optional(NUMBER, "max_retries assume_role_duration_seconds"),
    optional(
      strings,
      `shared_config_files shared_credentials_files allowed_account_ids forbidden_account_ids
       assume_role_policy_arns assume_role_transitive_tag_keys`,
    ),
    optional(tags, "state_tags lock_tags assume_role_tags"),
    nested("endpoints", optional(STRING, "dynamodb iam s3 sso sts")),
    nested(
      "assume_role",
      optional(STRING, "role_arn duration external_id policy session_name source_identity"),
      optional(strings, "policy_arns transitive_tag_keys"),
      optional(tags, "tags"),
    ),
    nested(
      "assume_role_with_web_identity",
      optional(STRING, "role_arn duration policy session_name web_identity_token web_identity_token_file"),
      optional(strings, "policy_arns"),
    ),
  );
}
