/** The resource types that the test applies, one object of each, and how to find those objects in moto. */
import { json, type MotoRequest, query, rest } from "./requests.ts";

export interface ResourceType {
  /** Its block's body, with `;` for each line break. */
  readonly body: string;
  /** A pattern for the call that makes the object: the service, and the action or the method and path. */
  readonly create: string;
  /** The request that lists the objects, and the field of its answer that identifies each. */
  readonly list: readonly [MotoRequest, string];
  readonly remove: MotoRequest;
  /** The type whose objects `list` has to be asked for, one by one. */
  readonly parent?: string;
  /** For a type whose deleted objects stay listed: the request whose answer then has this sign. */
  readonly deleted?: { readonly request: MotoRequest; readonly sign: string };
  /** The provider waits ten seconds or more, whatever the cloud says. Only some rounds have these types. */
  readonly slow?: true;
}

const [ec2, iam, sns, rds, autoscaling] = ["ec2", "iam", "sns", "rds", "autoscaling"].map(query);
const elb = query("elasticloadbalancing");
const discovery = json("servicediscovery", "Route53AutoNaming_v20170314");
const dynamodb = json("dynamodb", "DynamoDB_20120810");
const ecr = json("ecr", "AmazonEC2ContainerRegistry_V20150921");
const ecs = json("ecs", "AmazonEC2ContainerServiceV20141113");
const events = json("events", "AWSEvents");
const glue = json("glue", "AWSGlue");
const kms = json("kms", "TrentService");
const logs = json("logs", "Logs_20140328");
const secrets = json("secretsmanager", "secretsmanager");
const sqs = json("sqs", "AmazonSQS");
const ssm = json("ssm", "AmazonSSM");
const [apigateway, backup, s3, scheduler] = ["apigateway", "backup", "s3", "scheduler"].map((name) =>
  rest(name)
);
const cloudfront = rest("cloudfront", "/2020-05-31");
const efs = rest("elasticfilesystem", "/2015-02-01");
const lambda = rest("lambda", "/2015-03-31");
const route53 = rest("route53", "/2013-04-01");

const policy = (statement: string) =>
  `jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", ${statement} }] })`;
const TRUST = policy('Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" }');
const POLICY = policy('Action = "s3:GetObject", Resource = "*"');
const SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";

export const RESOURCE_TYPES: Readonly<Record<string, ResourceType>> = {
  aws_vpc: {
    body: 'cidr_block = "10.9.0.0/16"; enable_dns_hostnames = true',
    create: "ec2 CreateVpc",
    list: [ec2("DescribeVpcs"), "vpcId"],
    remove: ec2("DeleteVpc&VpcId=$id"),
  },
  aws_subnet: {
    body: 'vpc_id = aws_vpc.it.id; cidr_block = "10.9.1.0/24"; availability_zone = "us-east-1a"',
    create: "ec2 CreateSubnet",
    list: [ec2("DescribeSubnets"), "subnetId"],
    remove: ec2("DeleteSubnet&SubnetId=$id"),
  },
  aws_internet_gateway: {
    body: "vpc_id = aws_vpc.it.id",
    create: "ec2 CreateInternetGateway",
    list: [ec2("DescribeInternetGateways"), "internetGatewayId"],
    remove: ec2("DeleteInternetGateway&InternetGatewayId=$id"),
  },
  aws_security_group: {
    body: 'vpc_id = aws_vpc.it.id; name_prefix = "web-"',
    create: "ec2 CreateSecurityGroup",
    list: [ec2("DescribeSecurityGroups&Filter.1.Name=group-name&Filter.1.Value.1=web-*"), "groupId"],
    remove: ec2("DeleteSecurityGroup&GroupId=$id"),
  },
  aws_vpc_security_group_ingress_rule: {
    body:
      'security_group_id = aws_security_group.it.id; ip_protocol = "tcp"; from_port = 443; to_port = 443; cidr_ipv4 = "10.0.0.0/8"',
    create: "ec2 AuthorizeSecurityGroupIngress",
    list: [
      ec2("DescribeSecurityGroupRules&Filter.1.Name=group-id&Filter.1.Value.1=$parent"),
      "securityGroupRuleId",
    ],
    remove: ec2("RevokeSecurityGroupIngress&GroupId=$parent&SecurityGroupRuleId.1=$id"),
    parent: "aws_security_group",
  },
  aws_route_table: {
    body:
      'vpc_id = aws_vpc.it.id; tags = { Name = "own" }; route {; cidr_block = "0.0.0.0/0"; gateway_id = aws_internet_gateway.it.id; }',
    create: "ec2 CreateRouteTable",
    list: [ec2("DescribeRouteTables&Filter.1.Name=tag:Name&Filter.1.Value.1=own"), "routeTableId"],
    remove: ec2("DeleteRouteTable&RouteTableId=$id"),
  },
  aws_network_acl: {
    body:
      'vpc_id = aws_vpc.it.id; tags = { Name = "own" }; ingress {; rule_no = 1; action = "allow"; protocol = "tcp"; from_port = 80; to_port = 80; cidr_block = "10.0.0.0/8"; }',
    create: "ec2 CreateNetworkAcl",
    list: [ec2("DescribeNetworkAcls&Filter.1.Name=default&Filter.1.Value.1=false"), "networkAclId"],
    remove: ec2("DeleteNetworkAcl&NetworkAclId=$id"),
  },
  aws_vpc_dhcp_options: {
    body: 'domain_name = "example.test"',
    create: "ec2 CreateDhcpOptions",
    list: [ec2("DescribeDhcpOptions"), "dhcpOptionsId"],
    remove: ec2("DeleteDhcpOptions&DhcpOptionsId=$id"),
  },
  aws_eip: {
    body: 'domain = "vpc"',
    create: "ec2 AllocateAddress",
    list: [ec2("DescribeAddresses"), "allocationId"],
    remove: ec2("ReleaseAddress&AllocationId=$id"),
  },
  aws_key_pair: {
    body: `public_key = "${SSH_KEY}"`,
    create: "ec2 ImportKeyPair",
    list: [ec2("DescribeKeyPairs"), "keyName"],
    remove: ec2("DeleteKeyPair&KeyName=$id"),
  },
  aws_launch_template: {
    body: 'name_prefix = "web-"; instance_type = "t3.micro"',
    create: "ec2 CreateLaunchTemplate",
    list: [ec2("DescribeLaunchTemplates"), "launchTemplateName"],
    remove: ec2("DeleteLaunchTemplate&LaunchTemplateName=$id"),
  },
  aws_ebs_volume: {
    body: 'availability_zone = "us-east-1a"; size = 1',
    create: "ec2 CreateVolume",
    list: [ec2("DescribeVolumes"), "volumeId"],
    remove: ec2("DeleteVolume&VolumeId=$id"),
    slow: true,
  },
  aws_iam_role: {
    body: `name_prefix = "worker-"; assume_role_policy = ${TRUST}`,
    create: "iam CreateRole",
    list: [iam("ListRoles"), "RoleName"],
    remove: iam("DeleteRole&RoleName=$id"),
  },
  aws_iam_policy: {
    body: `policy = ${POLICY}`,
    create: "iam CreatePolicy",
    list: [iam("ListPolicies&Scope=Local"), "Arn"],
    remove: iam("DeletePolicy&PolicyArn=$id"),
  },
  aws_iam_role_policy: {
    body: `role = aws_iam_role.it.name; policy = ${POLICY}`,
    create: "iam PutRolePolicy",
    list: [iam("ListRolePolicies&RoleName=$parent"), "member"],
    remove: iam("DeleteRolePolicy&RoleName=$parent&PolicyName=$id"),
    parent: "aws_iam_role",
  },
  aws_iam_role_policy_attachment: {
    body: "role = aws_iam_role.it.name; policy_arn = aws_iam_policy.it.arn",
    create: "iam AttachRolePolicy",
    list: [iam("ListAttachedRolePolicies&RoleName=$parent"), "PolicyArn"],
    remove: iam("DetachRolePolicy&RoleName=$parent&PolicyArn=$id"),
    parent: "aws_iam_role",
  },
  aws_iam_instance_profile: {
    body: "role = aws_iam_role.it.name",
    create: "iam CreateInstanceProfile",
    list: [iam("ListInstanceProfiles"), "InstanceProfileName"],
    remove: iam("DeleteInstanceProfile&InstanceProfileName=$id"),
  },
  aws_iam_user: {
    body: 'name = "deploy"',
    create: "iam CreateUser",
    list: [iam("ListUsers"), "UserName"],
    remove: iam("DeleteUser&UserName=$id"),
  },
  aws_iam_access_key: {
    body: 'user = aws_iam_user.it.name; status = "Inactive"',
    create: "iam CreateAccessKey",
    list: [iam("ListAccessKeys&UserName=$parent"), "AccessKeyId"],
    remove: iam("DeleteAccessKey&UserName=$parent&AccessKeyId=$id"),
    parent: "aws_iam_user",
  },
  aws_iam_group: {
    body: 'name = "staff"',
    create: "iam CreateGroup",
    list: [iam("ListGroups"), "GroupName"],
    remove: iam("DeleteGroup&GroupName=$id"),
  },
  aws_sns_topic: {
    body: 'display_name = "News"',
    create: "sns CreateTopic",
    list: [sns("ListTopics"), "TopicArn"],
    remove: sns("DeleteTopic&TopicArn=$id"),
  },
  aws_lb_target_group: {
    body:
      'vpc_id = aws_vpc.it.id; name_prefix = "web-"; port = 80; protocol = "HTTP"; deregistration_delay = 10',
    create: "elasticloadbalancing CreateTargetGroup",
    list: [elb("DescribeTargetGroups&Version=2015-12-01"), "TargetGroupArn"],
    remove: elb("DeleteTargetGroup&Version=2015-12-01&TargetGroupArn=$id"),
  },
  aws_lb: {
    body: 'load_balancer_type = "network"; internal = true; subnets = [aws_subnet.it.id]',
    create: "elasticloadbalancing CreateLoadBalancer",
    list: [elb("DescribeLoadBalancers&Version=2015-12-01"), "LoadBalancerArn"],
    remove: elb("DeleteLoadBalancer&Version=2015-12-01&LoadBalancerArn=$id"),
    slow: true,
  },
  aws_db_parameter_group: {
    // moto does not list the parameter as the user's.
    body:
      'family = "postgres16"; parameter {; name = "log_connections"; value = "1"; }; lifecycle { ignore_changes = [parameter] }',
    create: "rds CreateDBParameterGroup",
    list: [rds("DescribeDBParameterGroups"), "DBParameterGroupName"],
    remove: rds("DeleteDBParameterGroup&DBParameterGroupName=$id"),
  },
  aws_db_subnet_group: {
    body: 'name_prefix = "db-"; subnet_ids = [aws_subnet.it.id]',
    create: "rds CreateDBSubnetGroup",
    list: [rds("DescribeDBSubnetGroups"), "DBSubnetGroupName"],
    remove: rds("DeleteDBSubnetGroup&DBSubnetGroupName=$id"),
  },
  aws_launch_configuration: {
    body: 'image_id = "ami-12c6146b"; instance_type = "t3.micro"',
    create: "autoscaling CreateLaunchConfiguration",
    list: [autoscaling("DescribeLaunchConfigurations"), "LaunchConfigurationName"],
    remove: autoscaling("DeleteLaunchConfiguration&LaunchConfigurationName=$id"),
  },
  aws_sqs_queue: {
    body: 'name_prefix = "jobs-"; fifo_queue = true',
    create: "sqs CreateQueue",
    list: [sqs("ListQueues"), "QueueUrls"],
    remove: sqs("DeleteQueue", { QueueUrl: "$id" }),
    slow: true,
  },
  aws_cloudwatch_log_group: {
    body: 'name_prefix = "app-"; retention_in_days = 7',
    create: "logs CreateLogGroup",
    list: [logs("DescribeLogGroups"), "logGroupName"],
    remove: logs("DeleteLogGroup", { logGroupName: "$id" }),
  },
  aws_cloudwatch_log_stream: {
    body: 'name = "main"; log_group_name = aws_cloudwatch_log_group.it.name',
    create: "logs CreateLogStream",
    list: [logs("DescribeLogStreams", { logGroupName: "$parent" }), "logStreamName"],
    remove: logs("DeleteLogStream", { logStreamName: "$id", logGroupName: "$parent" }),
    parent: "aws_cloudwatch_log_group",
  },
  aws_cloudwatch_event_bus: {
    body: 'name = "orders"',
    create: "events CreateEventBus",
    list: [events("ListEventBuses"), "Name"],
    remove: events("DeleteEventBus", { Name: "$id" }),
  },
  aws_cloudwatch_event_rule: {
    body: 'schedule_expression = "rate(1 day)"',
    create: "events PutRule",
    list: [events("ListRules"), "Name"],
    remove: events("DeleteRule", { Name: "$id" }),
  },
  aws_cloudwatch_event_target: {
    body: "rule = aws_cloudwatch_event_rule.it.name; arn = aws_sns_topic.it.arn",
    create: "events PutTargets",
    list: [events("ListTargetsByRule", { Rule: "$parent" }), "Id"],
    remove: events("RemoveTargets", { Ids: ["$id"], Rule: "$parent" }),
    parent: "aws_cloudwatch_event_rule",
  },
  aws_kms_key: {
    body: 'description = "data"; enable_key_rotation = true',
    create: "kms CreateKey",
    list: [kms("ListKeys"), "KeyId"],
    remove: kms("ScheduleKeyDeletion", { KeyId: "$id", PendingWindowInDays: 7 }),
    deleted: { request: kms("DescribeKey", { KeyId: "$id" }), sign: "PendingDeletion" },
    slow: true,
  },
  aws_kms_alias: {
    body: 'name_prefix = "alias/data-"; target_key_id = aws_kms_key.it.id',
    create: "kms CreateAlias",
    list: [kms("ListAliases"), "AliasName"],
    remove: kms("DeleteAlias", { AliasName: "$id" }),
    slow: true,
  },
  aws_dynamodb_table: {
    body:
      'name = "items"; billing_mode = "PAY_PER_REQUEST"; hash_key = "id"; attribute {; name = "id"; type = "S"; }; ttl {; attribute_name = "expires"; enabled = true; }',
    create: "dynamodb CreateTable",
    list: [dynamodb("ListTables"), "TableNames"],
    remove: dynamodb("DeleteTable", { TableName: "$id" }),
  },
  aws_ecs_cluster: {
    body: 'name = "main"',
    create: "ecs CreateCluster",
    list: [ecs("ListClusters"), "clusterArns"],
    remove: ecs("DeleteCluster", { cluster: "$id" }),
    deleted: { request: ecs("DescribeClusters", { clusters: ["$id"] }), sign: "INACTIVE" },
    slow: true,
  },
  aws_ecs_task_definition: {
    body:
      'family = "web"; container_definitions = jsonencode([{ name = "web", image = "web", memory = 64 }])',
    create: "ecs RegisterTaskDefinition",
    list: [ecs("ListTaskDefinitions"), "taskDefinitionArns"],
    remove: ecs("DeregisterTaskDefinition", { taskDefinition: "$id" }),
    deleted: { request: ecs("DescribeTaskDefinition", { taskDefinition: "$id" }), sign: "INACTIVE" },
  },
  aws_ecr_repository: {
    body: 'name = "web"',
    create: "ecr CreateRepository",
    list: [ecr("DescribeRepositories"), "repositoryName"],
    remove: ecr("DeleteRepository", { repositoryName: "$id" }),
  },
  aws_secretsmanager_secret: {
    body: "recovery_window_in_days = 0",
    create: "secretsmanager CreateSecret",
    list: [secrets("ListSecrets"), "Name"],
    remove: secrets("DeleteSecret", { SecretId: "$id", ForceDeleteWithoutRecovery: true }),
  },
  aws_ssm_parameter: {
    body: 'name = "/app/password"; type = "SecureString"; value_wo = "correct horse"; value_wo_version = 1',
    create: "ssm PutParameter",
    list: [ssm("DescribeParameters"), "Name"],
    remove: ssm("DeleteParameter", { Name: "$id" }),
  },
  aws_ssm_maintenance_window: {
    body: 'name = "nightly"; schedule = "rate(1 day)"; duration = 2; cutoff = 1',
    create: "ssm CreateMaintenanceWindow",
    list: [ssm("DescribeMaintenanceWindows"), "WindowId"],
    remove: ssm("DeleteMaintenanceWindow", { WindowId: "$id" }),
  },
  aws_glue_catalog_database: {
    body: 'name = "lake"',
    create: "glue CreateDatabase",
    list: [glue("GetDatabases"), "Name"],
    remove: glue("DeleteDatabase", { Name: "$id" }),
  },
  aws_service_discovery_http_namespace: {
    body: 'name = "services"',
    create: "servicediscovery CreateHttpNamespace",
    list: [discovery("ListNamespaces"), "Id"],
    remove: discovery("DeleteNamespace", { Id: "$id" }),
  },
  aws_s3_bucket: {
    body: 'bucket_prefix = "data-"',
    create: "s3 PUT /[^/?]+",
    list: [s3("GET", "/"), "Name"],
    remove: s3("DELETE", "/$id"),
  },
  aws_s3_object: {
    body: 'bucket = aws_s3_bucket.it.id; key = "index.html"; content = "hello"',
    create: "s3 PUT /[^/]+/index.html.*",
    list: [s3("GET", "/$parent"), "Key"],
    remove: s3("DELETE", "/$parent/$id"),
    parent: "aws_s3_bucket",
  },
  aws_route53_zone: {
    body: 'name = "example.test"; tags = { Team = "web" }',
    create: "route53 POST .*/hostedzone",
    list: [route53("GET", "/hostedzone"), "Id"],
    remove: route53("DELETE", "$id"),
    slow: true,
  },
  aws_route53_health_check: {
    body:
      'type = "HTTP"; fqdn = "example.test"; port = 80; request_interval = 30; failure_threshold = 3; tags = { Team = "web" }',
    create: "route53 POST .*/healthcheck",
    list: [route53("GET", "/healthcheck"), "Id"],
    remove: route53("DELETE", "/healthcheck/$id"),
  },
  aws_route53_delegation_set: {
    body: "",
    create: "route53 POST .*/delegationset",
    list: [route53("GET", "/delegationset"), "Id"],
    remove: route53("DELETE", "/delegationset/$id"),
  },
  aws_cloudfront_public_key: {
    body: 'encoded_key = "key\\n"',
    create: "cloudfront POST .*/public-key",
    list: [cloudfront("GET", "/public-key"), "Id"],
    remove: cloudfront("DELETE", "/public-key/$id"),
  },
  aws_cloudfront_origin_access_control: {
    body:
      'name = "site"; origin_access_control_origin_type = "s3"; signing_behavior = "always"; signing_protocol = "sigv4"',
    create: "cloudfront POST .*/origin-access-control",
    list: [cloudfront("GET", "/origin-access-control"), "Id"],
    remove: cloudfront("DELETE", "/origin-access-control/$id"),
  },
  aws_lambda_function: {
    body:
      'function_name = "handler"; role = aws_iam_role.it.arn; runtime = "python3.12"; handler = "main.run"; filename = "code.zip"; reserved_concurrent_executions = 1',
    create: "lambda POST .*/functions",
    list: [lambda("GET", "/functions"), "FunctionName"],
    remove: lambda("DELETE", "/functions/$id"),
  },
  aws_apigatewayv2_api: {
    body: 'name = "site"; protocol_type = "HTTP"',
    create: "apigateway POST /v2/apis",
    list: [apigateway("GET", "/v2/apis"), "apiId"],
    remove: apigateway("DELETE", "/v2/apis/$id"),
  },
  aws_scheduler_schedule_group: {
    body: 'name_prefix = "jobs-"',
    create: "scheduler POST /schedule-groups/.*",
    list: [scheduler("GET", "/schedule-groups"), "Name"],
    remove: scheduler("DELETE", "/schedule-groups/$id"),
  },
  aws_efs_file_system: {
    body: 'lifecycle_policy {; transition_to_ia = "AFTER_7_DAYS"; }',
    create: "elasticfilesystem POST .*/file-systems",
    list: [efs("GET", "/file-systems"), "FileSystemId"],
    remove: efs("DELETE", "/file-systems/$id"),
  },
  aws_backup_vault: {
    body: 'name = "daily"',
    create: "backup PUT /backup-vaults/[^/]+",
    list: [backup("GET", "/backup-vaults/"), "BackupVaultName"],
    remove: backup("DELETE", "/backup-vaults/$id"),
  },
};
