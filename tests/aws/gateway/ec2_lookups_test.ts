import assert from "node:assert/strict";
import { LOOKUPS } from "../../../src/aws/gateway/ec2/lookups.ts";
import { startMoto, testWithTools } from "../../support/mod.ts";
import { call, serviceBefore } from "./ec2_harness.ts";

async function post(url: string, body: string) {
  const response = await fetch(url, {
    method: "POST",
    body,
    headers: {
      "content-type": "application/x-www-form-urlencoded",
      authorization: "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request, Signature=0",
    },
  });
  return { status: response.status, headers: {}, body: await response.text() };
}

/** Makes one object of each kind, and gives their ids by the name of the parameter or filter that takes them. */
async function makeObjects(url: string, n: number) {
  const make = async (action: string, rest: string, element: string) => {
    const { body } = await post(url, call(action, rest));
    return new RegExp(`<${element}>(.*?)<`).exec(body)?.[1] ?? assert.fail(body);
  };
  const VpcId = await make("CreateVpc", `CidrBlock=10.${n}.0.0/16`, "vpcId");
  const SubnetId = await make("CreateSubnet", `VpcId=${VpcId}&CidrBlock=10.${n}.0.0/24`, "subnetId");
  const GroupId = await make(
    "CreateSecurityGroup",
    `VpcId=${VpcId}&GroupName=g&GroupDescription=d`,
    "groupId",
  );
  const RouteTableId = await make("CreateRouteTable", `VpcId=${VpcId}`, "routeTableId");
  const AllocationId = await make("AllocateAddress", "Domain=vpc", "allocationId");
  const VolumeId = await make("CreateVolume", `AvailabilityZone=us-east-1a&Size=${n}`, "volumeId");
  const tags = ["id", "version"].map((key, index) =>
    `TagSpecification.1.Tag.${index + 1}.Key=aws:ec2launchtemplate:${key}` +
    `&TagSpecification.1.Tag.${index + 1}.Value=${n}`
  ).join("&");
  const launch =
    `ImageId=ami-12c6146b&MinCount=1&MaxCount=1&TagSpecification.1.ResourceType=instance&${tags}`;
  const InstanceId = await make("RunInstances", launch, "instanceId");
  const rule =
    `GroupId=${GroupId}&IpPermissions.1.IpProtocol=-1&IpPermissions.1.IpRanges.1.CidrIp=10.0.0.0/8`;
  const PeerVpcId = await make("CreateVpc", `CidrBlock=10.10${n}.0.0/16`, "vpcId");
  const transit = `TransitGatewayId=${await make("CreateTransitGateway", "", "transitGatewayId")}`;
  await fetch(`${url}/flow-logs`, { method: "PUT" }).then((response) => response.text());
  const flowLog =
    `ResourceType=VPC&ResourceId.1=${VpcId}&TrafficType=ALL&LogDestinationType=s3&LogDestination=arn:aws:s3:::flow-logs`;
  const association = `RouteTableId=${RouteTableId}&SubnetId=${SubnetId}`;
  return {
    ...{ VpcId, SubnetId, GroupId, RouteTableId, AllocationId, VolumeId, InstanceId },
    SecurityGroupRuleId: await make("AuthorizeSecurityGroupIngress", rule, "securityGroupRuleId"),
    NetworkAclId: await make("CreateNetworkAcl", `VpcId=${VpcId}`, "networkAclId"),
    NetworkInterfaceId: await make("CreateNetworkInterface", `SubnetId=${SubnetId}`, "networkInterfaceId"),
    NatGatewayId: await make("CreateNatGateway", `SubnetId=${SubnetId}`, "natGatewayId"),
    InternetGatewayId: await make("CreateInternetGateway", "", "internetGatewayId"),
    VpcEndpointId: await make(
      "CreateVpcEndpoint",
      `VpcId=${VpcId}&ServiceName=com.amazonaws.us-east-1.s3`,
      "vpcEndpointId",
    ),
    VpcPeeringConnectionId: await make(
      "CreateVpcPeeringConnection",
      `VpcId=${VpcId}&PeerVpcId=${PeerVpcId}`,
      "vpcPeeringConnectionId",
    ),
    FlowLogId: await make("CreateFlowLogs", flowLog, "item"),
    TransitGatewayAttachmentIds: await make(
      "CreateTransitGatewayVpcAttachment",
      `${transit}&VpcId=${VpcId}&SubnetIds.1=${SubnetId}`,
      "transitGatewayAttachmentId",
    ),
    TransitGatewayRouteTableIds: await make(
      "CreateTransitGatewayRouteTable",
      transit,
      "transitGatewayRouteTableId",
    ),
    LaunchTemplateId: await make(
      "CreateLaunchTemplate",
      `LaunchTemplateName=template${n}&LaunchTemplateData.ImageId=ami-12c6146b`,
      "launchTemplateId",
    ),
    ImageId: await make("CreateImage", `InstanceId=${InstanceId}&Name=image${n}`, "imageId"),
    SnapshotId: await make("CreateSnapshot", `VolumeId=${VolumeId}`, "snapshotId"),
    "association.route-table-association-id": await make("AssociateRouteTable", association, "associationId"),
    "resource-id": InstanceId,
    "vpc-id": VpcId,
    "group-id": GroupId,
  };
}

function singleCall({ action, parameter, filter, where, alongside }, id: string) {
  const filters = Object.entries(parameter ? where ?? {} : { ...where, [filter]: id })
    .map(([name, value], index) => `Filter.${index + 1}.Name=${name}&Filter.${index + 1}.Value.1=${value}`);
  const others = Object.entries(alongside ?? {}).map((entry) => entry.join("="));
  return call(action, [...filters, ...others, ...parameter ? [`${parameter}.1=${id}`] : []].join("&"));
}

testWithTools("every lookup gives the emulator's own answers from one call", async (t) => {
  await using moto = await startMoto();
  const objects = [await makeObjects(moto.url, 1), await makeObjects(moto.url, 2)];
  const withoutRequestId = ({ body }) => body.replace(/<requestId>.*?<\/requestId>/i, "");
  for (const lookup of LOOKUPS) {
    const name = `${lookup.action} by ${lookup.filter ?? lookup.parameter}`;
    await t.step(name, async () => {
      const { world, ask } = serviceBefore((parameters) => post(moto.url, parameters.toString()));
      const ids = objects.map((made) => made[lookup.parameter ?? lookup.filter]);
      const calls = ids.map((id) => singleCall(lookup, id));
      const answers = await Promise.all(calls.map(ask));
      for (const [index, answer] of answers.entries()) {
        assert.ok(answer.body.includes(`>${ids[index]}<`), answer.body);
        assert.equal(withoutRequestId(answer), withoutRequestId(await post(moto.url, calls[index])));
      }
      assert.equal(world.sent.length, 1);
    });
  }
});
