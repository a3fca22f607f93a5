/** The console's own types, for its JSDoc. The REST API's types are in api.d.ts. */

type Scalar = string | number | boolean | null;
type AttributeValue = Scalar | Forward[];

/** The attributes of a destination, a factory or a bridge, by name. */
type AttributeValues = Record<string, AttributeValue>;

/** Names a REST resource, such as a queue, a policy, a factory, a bridge or a user. */
interface ResourceRef {
	type: string;
	name: string;
}

/** One page of a list. */
interface Page<Item> {
	items: Item[];
	next: string | null;
	total?: number;
}

/** The state and statistics that a queue, a topic and a subscription have in common. */
type DestinationStatus = DestinationStats &
	Partial<Pick<Destination, "node" | "attribute_sources" | "temporary">> &
	Partial<Pick<Subscription, "selector" | "durable">> & { attributes?: AttributeValues };

/** A message to send, or the changes to a stored message. */
type MessageDraft = NewMessage & { retry?: boolean };

/** The body of a request that starts a job. */
interface JobFields {
	to?: DestinationRef;
	filter?: Filter;
	priority?: number;
	rate?: number;
	auto_pause?: boolean;
	release?: boolean;
	permanent?: boolean;
	dry_run?: boolean;
	mark?: string;
}

/** The role and grants of a user or a token. */
type Rights = Pick<User, "role" | "grants">;

/** An operation, described both as a REST request and as a `penstock` command. */
interface Action {
	method: string;
	path: string;
	body?: object;
	/** Added to the body when the request is sent. It is masked in the curl line. */
	password?: string;
	/** The Idempotency-Keys of the button or form that performs it, from `useAction`. */
	keys?: Map<string, string>;
	/** The name of the file that is sent as the body. */
	file?: string;
	/** The name of the file that the response is saved to. */
	output?: string;
	command: string;
	operands?: string[];
	options?: Record<string, Scalar | undefined | string[]>;
}

type View = import("preact").ComponentChildren;
type Query = Record<string, Scalar | undefined>;
