import type { DynamoDB, PutItemCommandInput } from "@aws-sdk/client-dynamodb";
import type { Retry } from "../../storage/mod.ts";
import { type AwsConnection, AwsRefusal } from "../../storage/s3/mod.ts";

/** The string attributes of an item. */
export type TableItem = Readonly<Record<string, string | undefined>>;

/** Each attribute must have the value, or be absent where that is undefined. */
function condition(expected: TableItem): Partial<PutItemCommandInput> {
  const entries = Object.entries(expected);
  const values = entries.flatMap(([name, S]) => S === undefined ? [] : [[`:${name}`, { S }]]);
  return {
    ConditionExpression: entries
      .map(([name, value]) => value === undefined ? `attribute_not_exists(${name})` : `${name} = :${name}`)
      .join(" AND "),
    ExpressionAttributeValues: values.length > 0 ? Object.fromEntries(values) : undefined,
  };
}

/** The table that `dynamodb_table` names. It avoids UpdateItem, which Terraform's IAM policy does not grant. */
export class LockTable {
  readonly name: string;
  readonly #connection: AwsConnection;
  readonly #retry: Retry;
  #client: Promise<DynamoDB> | undefined;

  constructor(connection: AwsConnection, name: string, retry: Retry) {
    this.name = name;
    this.#connection = connection;
    this.#retry = retry;
  }

  async #send<T>(doing: string, id: string, request: (client: DynamoDB) => Promise<T>): Promise<T> {
    const client = await (this.#client ??= import("@aws-sdk/client-dynamodb")
      .then(({ DynamoDB }) => new DynamoDB(this.#connection.clientConfig("dynamodb"))));
    const step = `${doing} the item "${id}" in the DynamoDB table ${this.name}`;
    return await this.#retry(() => this.#connection.send(step, () => request(client)));
  }

  async #ifHolds(request: Promise<unknown>): Promise<boolean> {
    try {
      await request;
      return true;
    } catch (thrown) {
      if (thrown instanceof AwsRefusal && thrown.code === "ConditionalCheckFailedException") return false;
      throw thrown;
    }
  }

  async get(id: string): Promise<TableItem | undefined> {
    const input = { TableName: this.name, Key: { LockID: { S: id } }, ConsistentRead: true };
    const { Item } = await this.#send("reading", id, (client) => client.getItem(input));
    return Item && Object.fromEntries(Object.entries(Item).map(([name, { S }]) => [name, S]));
  }

  /** Returns false if `expected` does not hold. The cause may be an earlier attempt whose reply was lost. */
  put(id: string, item: TableItem, expected: TableItem): Promise<boolean> {
    const attributes = Object.entries({ ...item, LockID: id }).filter(([, S]) => S !== undefined);
    const Item = Object.fromEntries(attributes.map(([name, S]) => [name, { S }]));
    const input = { ...condition(expected), TableName: this.name, Item };
    return this.#ifHolds(this.#send("writing", id, (client) => client.putItem(input)));
  }

  async remove(id: string, expected?: TableItem): Promise<void> {
    const input = { ...expected && condition(expected), TableName: this.name, Key: { LockID: { S: id } } };
    await this.#ifHolds(this.#send("removing", id, (client) => client.deleteItem(input)));
  }
}
