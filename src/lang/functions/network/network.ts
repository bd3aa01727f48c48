import {
  BOOL,
  boolValue,
  listType,
  listValue,
  STRING,
  stringValue,
  type Value,
} from "../../../values/mod.ts";
import { FunctionError, type LanguageFunction } from "../../function.ts";
import {
  bigIntAt,
  integerAt,
  numberParameter,
  ofStrings,
  stringOf,
  stringParameter,
  textFunction,
} from "../define.ts";
import {
  blockSize,
  formatAddress,
  formatNetwork,
  type IpNetwork,
  parseAddress,
  parseNetwork,
  unmapped,
} from "./ip_address.ts";

function networkOf(text: string): IpNetwork {
  const network = parseNetwork(text);
  if (network) return network;
  throw new FunctionError(`${JSON.stringify(text)} is not a network in CIDR form, such as "10.0.0.0/16".`, 0);
}

function sizeOf(network: IpNetwork): bigint {
  return blockSize(network, network.prefixBits);
}

function extendedBits(
  network: IpNetwork,
  args: readonly Value[],
  position: number,
  [least, limit]: readonly [number, number],
): number {
  const newBits = integerAt(args, position);
  const most = Math.min(limit, network.bits - network.prefixBits);
  if (newBits >= least && newBits <= most) return network.prefixBits + newBits;
  throw new FunctionError(
    `The prefix of ${
      formatNetwork(network)
    } can grow by at least ${least} and at most ${most} bits, not by ${newBits}.`,
    position,
  );
}

function host(args: readonly Value[]): Value {
  const network = networkOf(stringOf(args[0]));
  const number = bigIntAt(args, 1);
  const size = sizeOf(network);
  if (number >= size || number < -size) {
    throw new FunctionError(
      `${formatNetwork(network)} has ${size} addresses, so none has number ${number}.`,
      1,
    );
  }
  return stringValue(formatAddress({ ...network, value: network.value + (number + size) % size }));
}

function netmask(text: string): string {
  const network = networkOf(text);
  if (network.bits === 128) {
    throw new FunctionError(`Only IPv4 networks have a netmask, and ${text} is IPv6.`, 0);
  }
  return formatAddress({ bits: 32, value: (1n << 32n) - sizeOf(network) });
}

function subnet(args: readonly Value[]): Value {
  const network = networkOf(stringOf(args[0]));
  const prefixBits = extendedBits(network, args, 1, [-network.prefixBits, network.bits]);
  const number = bigIntAt(args, 2);
  const size = blockSize(network, prefixBits);
  const last = (sizeOf(network) - 1n) / size;
  if (number < 0n || number > last) {
    throw new FunctionError(
      `The /${prefixBits} subnets of ${
        formatNetwork(network)
      } are numbered 0 to ${last}, so there is no ${number}.`,
      2,
    );
  }
  return stringValue(formatNetwork({ ...network, value: network.value + number * size, prefixBits }));
}

function subnets(args: readonly Value[]): Value {
  const network = networkOf(stringOf(args[0]));
  const results: Value[] = [];
  let free = network.value;
  for (let position = 1; position < args.length; position++) {
    const prefixBits = extendedBits(network, args, position, [1, 32]);
    const size = blockSize(network, prefixBits);
    const value = (free + size - 1n) / size * size;
    free = value + size;
    if (free > network.value + sizeOf(network)) {
      throw new FunctionError(
        `${formatNetwork(network)} has no room for a /${prefixBits} after the subnets before it.`,
        position,
      );
    }
    results.push(stringValue(formatNetwork({ ...network, value, prefixBits })));
  }
  return listValue(STRING, results);
}

function contains(outerText: string, innerText: string): Value {
  const outer = networkOf(outerText);
  const innerNetwork = parseNetwork(innerText);
  const inner = innerNetwork ?? parseAddress(innerText);
  if (!inner) {
    throw new FunctionError(`${JSON.stringify(innerText)} is neither an IP address nor a network.`, 1);
  }
  const [outerStart, innerStart] = [unmapped(outer), unmapped(inner)];
  if (outerStart.bits !== innerStart.bits) {
    throw new FunctionError(`${outerText} and ${innerText} must both be IPv4 or both be IPv6.`);
  }
  const innerEnd = innerStart.value + (innerNetwork ? sizeOf(innerNetwork) : 1n);
  return boolValue(innerStart.value >= outerStart.value && innerEnd <= outerStart.value + sizeOf(outer));
}

export function functions(): Record<string, LanguageFunction> {
  const prefix = stringParameter("prefix");
  const newBits = numberParameter("newbits");
  return {
    cidrcontains: ofStrings(["containing_prefix", "contained_ip_or_prefix"], BOOL, contains),
    cidrhost: { parameters: [prefix, numberParameter("hostnum")], returns: STRING, call: host },
    cidrnetmask: textFunction(["prefix"], netmask),
    cidrsubnet: { parameters: [prefix, newBits, numberParameter("netnum")], returns: STRING, call: subnet },
    cidrsubnets: { parameters: [prefix], variadic: newBits, returns: listType(STRING), call: subnets },
  };
}
