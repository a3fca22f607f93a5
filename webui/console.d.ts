/** The types that only the console has, for its JSDoc. Those of the REST API are in api.d.ts. */

type Scalar = string | number | boolean | null;
type AttributeValue = Scalar | Forward[];

/** The attributes of a destination, a factory or a bridge, by name. */
type AttributeValues = Record<string, AttributeValue>;

/** Whatever has attributes: a destination, a policy or a factory. */
interface AttributeSubject {
	type: string;
	name: string;
}

/** One page of a list. */
interface Page<Item> {
	items: Item[];
	next: string | null;
	total?: number;
}

/** What the console shows alike of a queue, a topic and a subscription. */
type DestinationStatus = DestinationStats &
	Partial<Pick<Destination, "node" | "attribute_sources">> &
	Partial<Pick<Subscription, "selector">> & { attributes?: AttributeValues };

/** A message to send, or the changes to one. */
type MessageDraft = NewMessage & { retry?: boolean };

/** The body of a request that starts a job. */
interface JobFields {
	to?: DestinationRef;
	filter?: Filter;
	priority?: number;
	rate?: number;
	auto_pause?: boolean;
	release?: boolean;
	dry_run?: boolean;
	mark?: string;
}

/** What a user and a token both have. */
type Rights = Pick<User, "role" | "grants">;

/** One thing to do, as a REST request and as a command. */
interface Action {
	method: string;
	path: string;
	body?: object;
	/** Joins the body when it is sent, and is never shown. */
	password?: string;
	/** The Idempotency-Keys of the button or form that performs it, from `useAction`. */
	keys?: Map<string, string>;
	/** The name of a file that is the body, and of one that gets the answer. */
	file?: string;
	output?: string;
	command: string;
	operands?: string[];
	options?: Record<string, Scalar | undefined | string[]>;
}

type View = import("preact").ComponentChildren;
type Query = Record<string, Scalar | undefined>;
