/** What the REST API answers, for the console's JSDoc. */

type PauseState = "running" | "producers_paused" | "consumers_paused" | "paused";
type Scalar = string | number | boolean | null;
type AttributeValue = Scalar | { queue: string; selector: string | null }[];
type Attributes = Record<string, AttributeValue>;

/** A queue, a topic or a subscription. */
interface Place {
	type: string;
	name: string;
	subscription?: string;
}

interface Page<Item> {
	items: Item[];
	next: string | null;
	total?: number;
}

interface Pause {
	state: PauseState;
	by: string;
	at: string;
	reason: string | null;
}

interface Holder {
	state: PauseState;
	depth: number;
	bytes: number;
	counts: Record<string, number>;
	consumers: number;
	oldest_age_ms: number | null;
	pause: Pause | null;
	job: string | null;
	selector?: string | null;
	attributes?: Attributes;
	attribute_sources?: Record<string, string>;
}

interface Attribute {
	name: string;
	type: string;
	nullable: boolean;
	choices: string[] | null;
	default: Scalar;
	help: string;
}

interface Policy {
	pattern: string;
	type: string;
	attributes: Attributes;
}

interface Destination extends Holder, Place {
	producers: number;
}

interface Subscription extends Holder {
	id: string;
	durable: boolean;
}

interface Message {
	id: string;
	state: string;
	kind: string;
	priority: number;
	delivery_count: number;
	redelivered: boolean;
	body_bytes: number;
	arrived_at: string;
	deliver_at: string | null;
	expires_at: string | null;
	history: { from: Place; at: string; job: string | null }[];
	origin?: Place;
	cause?: string;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Place | null;
	properties?: Record<string, Scalar>;
	body_type?: string;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
}

interface Filter {
	ids?: string[];
	selector?: string;
	text?: string;
	states?: string[];
	kinds?: string[];
}

interface Job {
	id: string;
	action: string;
	state: string;
	matched: number;
	done: number;
	skipped: Record<string, number>;
	from: Place;
	to?: Place;
	priority?: number;
	connections?: string[];
	filter: Filter;
	by: string;
	started_at: string;
	failure?: string;
}

interface Connection {
	id: string;
	protocol: string;
	peer: string;
	user: string;
	client_id: string | null;
	opened_at: string;
	sent: number;
	delivered: number;
	consumers: { destination: Place; in_flight: number }[];
}

interface Broker {
	name: string;
	version: string;
	pause: Pause | null;
	queues: number;
	topics: number;
	connections: number;
	depth: number;
	bytes: number;
	disk: { full: boolean };
	listen: { messaging: string };
}

type View = import("preact").ComponentChildren;
type Query = Record<string, string | number | null | undefined>;
