import type { Attributes, PlainValue } from "../../../gateway/mod.ts";
import { attribute, type FindIds, ownId } from "../merging/hints.ts";

/** One form of a Describe call that asks about an id, and so can be merged with others of its form. */
export interface DescribeLookup {
  readonly action: string;
  /** The list parameter in which the provider names the id. Without one, it names the id in `filter`. */
  readonly parameter?: string;
  /** The filter in which a batch names the ids. Without one, it names them in `parameter`. */
  readonly filter?: string;
  /** Further filters, which the provider's call and the batch both have. */
  readonly where?: Readonly<Record<string, string>>;
  /** Further parameters, which the provider's call and the batch both have. */
  readonly alongside?: Readonly<Record<string, string>>;
  /** Parameters that make a batch by filter find what a call by id finds. */
  readonly batchParameters?: Readonly<Record<string, string>>;
  /** The elements from the reply's root down to an item. Each list on the way is cut down to that item. */
  readonly itemPath: string;
  /** The elements from an item down to its id. */
  readonly idPath: string;
  /** An empty result is a valid answer. Without this, an id that has no items is asked alone, for AWS's own error. */
  readonly mayBeEmpty?: true;
  /** A call may name several ids. Only where the provider does, and takes no notice of their order. */
  readonly takesSeveral?: true;
  /** For each resource type whose refresh makes this call, the ids that it will ask about. */
  readonly refreshes: Readonly<Record<string, FindIds>>;
}

function attachedVolumes(instance: Attributes): PlainValue[] {
  const devices = [instance.root_block_device, instance.ebs_block_device].flat() as (Attributes | null)[];
  return devices.map((device) => device?.volume_id ?? null);
}

function burstableId(instance: Attributes): readonly PlainValue[] {
  return /^t\d/.test(String(instance.instance_type)) ? ownId(instance) : [];
}

export const LOOKUPS: readonly DescribeLookup[] = [
  {
    action: "DescribeVolumes",
    parameter: "VolumeId",
    filter: "volume-id",
    itemPath: "volumeSet/item",
    idPath: "volumeId",
    takesSeveral: true,
    refreshes: { aws_ebs_volume: ownId, aws_instance: attachedVolumes },
  },
  {
    action: "DescribeInstances",
    parameter: "InstanceId",
    filter: "instance-id",
    itemPath: "reservationSet/item/instancesSet/item",
    idPath: "instanceId",
    refreshes: { aws_instance: ownId },
  },
  {
    action: "DescribeTags",
    filter: "resource-id",
    where: { key: "aws:ec2launchtemplate:id" },
    itemPath: "tagSet/item",
    idPath: "resourceId",
    mayBeEmpty: true,
    refreshes: { aws_instance: ownId },
  },
  {
    action: "DescribeTags",
    filter: "resource-id",
    where: { key: "aws:ec2launchtemplate:version" },
    itemPath: "tagSet/item",
    idPath: "resourceId",
    mayBeEmpty: true,
    refreshes: { aws_instance: (instance) => [instance.launch_template].flat()[0] ? ownId(instance) : [] },
  },
  {
    // By id, since without ids AWS leaves out the instances whose credits are standard.
    action: "DescribeInstanceCreditSpecifications",
    parameter: "InstanceId",
    itemPath: "instanceCreditSpecificationSet/item",
    idPath: "instanceId",
    refreshes: { aws_instance: burstableId },
  },
  {
    action: "DescribeVpcs",
    parameter: "VpcId",
    filter: "vpc-id",
    itemPath: "vpcSet/item",
    idPath: "vpcId",
    refreshes: { aws_vpc: ownId },
  },
  {
    action: "DescribeSubnets",
    parameter: "SubnetId",
    filter: "subnet-id",
    itemPath: "subnetSet/item",
    idPath: "subnetId",
    refreshes: { aws_subnet: ownId },
  },
  {
    action: "DescribeSecurityGroups",
    parameter: "GroupId",
    filter: "group-id",
    itemPath: "securityGroupInfo/item",
    idPath: "groupId",
    refreshes: {
      aws_security_group: ownId,
      aws_default_security_group: ownId,
      aws_security_group_rule: attribute("security_group_id"),
    },
  },
  {
    action: "DescribeSecurityGroups",
    filter: "vpc-id",
    where: { "group-name": "default" },
    itemPath: "securityGroupInfo/item",
    idPath: "vpcId",
    refreshes: { aws_vpc: ownId },
  },
  {
    action: "DescribeSecurityGroupRules",
    parameter: "SecurityGroupRuleId",
    filter: "security-group-rule-id",
    itemPath: "securityGroupRuleSet/item",
    idPath: "securityGroupRuleId",
    refreshes: { aws_vpc_security_group_ingress_rule: ownId, aws_vpc_security_group_egress_rule: ownId },
  },
  {
    action: "DescribeSecurityGroupRules",
    filter: "group-id",
    itemPath: "securityGroupRuleSet/item",
    idPath: "groupId",
    refreshes: { aws_security_group_rule: attribute("security_group_id") },
  },
  {
    action: "DescribeRouteTables",
    parameter: "RouteTableId",
    filter: "route-table-id",
    itemPath: "routeTableSet/item",
    idPath: "routeTableId",
    refreshes: {
      aws_route_table: ownId,
      aws_default_route_table: ownId,
      aws_route: attribute("route_table_id"),
    },
  },
  {
    action: "DescribeRouteTables",
    filter: "association.route-table-association-id",
    itemPath: "routeTableSet/item",
    idPath: "associationSet/item/routeTableAssociationId",
    refreshes: { aws_route_table_association: ownId },
  },
  {
    action: "DescribeRouteTables",
    filter: "vpc-id",
    where: { "association.main": "true" },
    itemPath: "routeTableSet/item",
    idPath: "vpcId",
    refreshes: { aws_vpc: ownId },
  },
  {
    // By id, since moto lacks the filter.
    action: "DescribeNetworkAcls",
    parameter: "NetworkAclId",
    itemPath: "networkAclSet/item",
    idPath: "networkAclId",
    refreshes: { aws_network_acl: ownId, aws_default_network_acl: ownId },
  },
  {
    action: "DescribeNetworkAcls",
    filter: "vpc-id",
    where: { default: "true" },
    itemPath: "networkAclSet/item",
    idPath: "vpcId",
    refreshes: { aws_vpc: ownId },
  },
  {
    action: "DescribeNetworkInterfaces",
    parameter: "NetworkInterfaceId",
    filter: "network-interface-id",
    itemPath: "networkInterfaceSet/item",
    idPath: "networkInterfaceId",
    refreshes: { aws_network_interface: ownId },
  },
  {
    action: "DescribeAddresses",
    parameter: "AllocationId",
    filter: "allocation-id",
    itemPath: "addressesSet/item",
    idPath: "allocationId",
    refreshes: { aws_eip: ownId },
  },
  {
    // It has no filters. A list with an unknown id is refused, so no item means no such attribute.
    action: "DescribeAddressesAttribute",
    parameter: "AllocationId",
    alongside: { Attribute: "domain-name" },
    itemPath: "addressSet/item",
    idPath: "allocationId",
    mayBeEmpty: true,
    refreshes: { aws_eip: ownId },
  },
  {
    action: "DescribeNatGateways",
    parameter: "NatGatewayId",
    filter: "nat-gateway-id",
    itemPath: "natGatewaySet/item",
    idPath: "natGatewayId",
    refreshes: { aws_nat_gateway: ownId },
  },
  {
    action: "DescribeInternetGateways",
    parameter: "InternetGatewayId",
    filter: "internet-gateway-id",
    itemPath: "internetGatewaySet/item",
    idPath: "internetGatewayId",
    refreshes: { aws_internet_gateway: ownId },
  },
  {
    // By id, since moto lacks the filter.
    action: "DescribeVpcEndpoints",
    parameter: "VpcEndpointId",
    itemPath: "vpcEndpointSet/item",
    idPath: "vpcEndpointId",
    refreshes: {
      aws_vpc_endpoint: ownId,
      aws_vpc_endpoint_route_table_association: attribute("vpc_endpoint_id"),
    },
  },
  {
    action: "DescribeVpcPeeringConnections",
    parameter: "VpcPeeringConnectionId",
    filter: "vpc-peering-connection-id",
    itemPath: "vpcPeeringConnectionSet/item",
    idPath: "vpcPeeringConnectionId",
    refreshes: { aws_vpc_peering_connection: ownId },
  },
  {
    action: "DescribeFlowLogs",
    parameter: "FlowLogId",
    filter: "flow-log-id",
    itemPath: "flowLogSet/item",
    idPath: "flowLogId",
    refreshes: { aws_flow_log: ownId },
  },
  {
    action: "DescribeTransitGatewayVpcAttachments",
    parameter: "TransitGatewayAttachmentIds",
    filter: "transit-gateway-attachment-id",
    itemPath: "transitGatewayVpcAttachments/item",
    idPath: "transitGatewayAttachmentId",
    refreshes: { aws_ec2_transit_gateway_vpc_attachment: ownId },
  },
  {
    action: "DescribeTransitGatewayRouteTables",
    parameter: "TransitGatewayRouteTableIds",
    filter: "transit-gateway-route-table-id",
    itemPath: "transitGatewayRouteTables/item",
    idPath: "transitGatewayRouteTableId",
    refreshes: { aws_ec2_transit_gateway_route_table: ownId },
  },
  {
    // By id, since it has no filter for ids.
    action: "DescribeLaunchTemplates",
    parameter: "LaunchTemplateId",
    itemPath: "launchTemplates/item",
    idPath: "launchTemplateId",
    refreshes: { aws_launch_template: ownId },
  },
  {
    action: "DescribeImages",
    parameter: "ImageId",
    filter: "image-id",
    batchParameters: { IncludeDeprecated: "true" },
    itemPath: "imagesSet/item",
    idPath: "imageId",
    refreshes: { aws_ami: ownId, aws_ami_copy: ownId, aws_ami_from_instance: ownId },
  },
  {
    action: "DescribeSnapshots",
    parameter: "SnapshotId",
    filter: "snapshot-id",
    itemPath: "snapshotSet/item",
    idPath: "snapshotId",
    refreshes: { aws_ebs_snapshot: ownId, aws_ebs_snapshot_copy: ownId },
  },
];
