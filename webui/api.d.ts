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

/** Whatever has attributes: a destination, a policy or a factory. */
interface Owner {
	type: string;
	name: string;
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

interface Finding {
	cause: string;
	sentence: string;
	attention: boolean;
	remedy: string | null;
	place: Place | null;
	messages: number;
	for_ms: number;
	until?: string;
	pause?: Pause;
	connection?: string;
	peer?: string;
	transaction?: string;
	bridge?: string;
	job?: string;
	limit?: string;
	limit_value?: number;
}

interface Rates {
	in: number;
	out: number;
}

interface PlaceHistory {
	start: string;
	step_ms: number;
	depth: number[];
	in: number[];
	out: number[];
}

interface Holder {
	node?: string;
	state: PauseState;
	diagnosis: Finding & { also: Finding | null };
	dead_letters: number;
	rates: Rates;
	drain_ms: number | null;
	trend: number[];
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

interface Trouble extends Holder {
	place: Place;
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
	sent_at?: string | null;
	history: { from: Place; at: string | null; way: string }[];
	edited?: { by: string; at: string };
	origin?: Place;
	cause?: string;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Place | null;
	properties?: Record<string, Scalar | bigint>;
	property_types?: Record<string, string>;
	body_type?: string;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
	charset?: string;
	body_text?: string;
}

interface Filter {
	ids?: string[];
	selector?: string;
	text?: string;
	states?: string[];
	kinds?: string[];
	origin?: Place;
	cause?: string;
	before?: string;
	after?: string;
}

/** A message to send, or the changes to one. */
interface Draft {
	body_text?: string;
	content_type?: string;
	priority?: number;
	persistent?: boolean;
	correlation_id?: string;
	properties?: Record<string, Scalar>;
	property_types?: Record<string, string>;
	retry?: boolean;
}

interface JobFields {
	to?: Place;
	filter?: Filter;
	priority?: number;
	rate?: number;
	auto_pause?: boolean;
	release?: boolean;
	dry_run?: boolean;
	mark?: string;
}

interface Contents {
	messages: number;
	subscriptions: number;
	subscription_ids: string[];
}

interface DeadLetters {
	place: Place;
	origin: Place;
	origin_exists: boolean;
	mark: string;
	kind: string;
	cause: string;
	count: number;
	last_at: string | null;
}

interface ImportProgress {
	line: number;
	imported: number;
	finished: boolean;
}

interface ImportReport {
	imported: number;
	kept?: number;
	unrouted?: number;
	evicted?: number;
	displaced?: number;
	skipped: number;
	dry_run: boolean;
	bad_lines: { line: number; detail: string }[];
}

interface Difference {
	kind: string;
	name: string;
	created: boolean;
	changes: { name: string; before?: AttributeValue; after?: AttributeValue }[];
}

interface Transaction {
	id: string;
	state: string;
	xid: { format: number; global: string; branch: string };
	user: string;
	client_id: string | null;
	forced_by: string | null;
	started_at: string;
	sends: number;
	acknowledgements: number;
	destinations: Place[];
}

interface Factory {
	name: string;
	url: string;
	xa: boolean;
	client_id: string | null;
}

interface RemoteSubscription {
	url: string;
	topic: string;
	client_id: string;
	name: string;
}

interface Bridge {
	name: string;
	state: "connecting" | "running" | "waiting" | "retrying" | "paused";
	direction: "pull" | "push";
	url: string;
	remote: string;
	local: string;
	local_type: Place["type"];
	selector: string | null;
	waiting: number | null;
	lag_ms: number | null;
	totals: Record<"carried" | "repeats" | "loops" | "dead_lettered" | "unrouted", number>;
	remote_subscription: RemoteSubscription | null;
	last_error: string | null;
	last_error_at: string;
}

interface BridgeTest {
	connected: boolean;
	product: string | null;
	error: string | null;
}

interface Deed {
	id: string;
	at: string | null;
	user: string;
	token: string | null;
	from: string;
	action: string;
	kind: string;
	subject: string | null;
	detail: string;
	template: string | null;
	arguments: string[];
	reason: string | null;
}

interface Setting {
	key: string;
	value: string;
	source: string;
	live: boolean;
	changeable: boolean;
	shared: boolean;
	after_restart: string | null;
	after_reset: string | null;
	overrides: string | null;
	choices: string[] | null;
	help: string;
}

interface Job {
	id: string;
	action: string;
	state: string;
	matched: number;
	counting?: boolean;
	mark?: string;
	done: number;
	skipped: Record<string, number>;
	from: Place;
	to?: Place;
	priority?: number;
	connections?: string[];
	filter: Filter;
	by: string;
	reason: string | null;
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
	consumers: {
		destination: Place;
		selector: string | null;
		in_flight: number;
		oldest_in_flight_ms: number | null;
	}[];
}

interface ClusterNode {
	name: string;
	state: "serving" | "draining" | "drained" | "unreachable" | "down";
	asked: boolean;
	version: string;
	started_at: string;
	messaging: string | null;
	messaging_tls: string | null;
	console: string | null;
	queues: number | null;
	topics: number | null;
	connections: number | null;
	depth: number | null;
	memory: Broker["memory"] | null;
}

interface Broker {
	name: string;
	cluster: boolean;
	version: string;
	pause: Pause | null;
	queues: number;
	topics: number;
	connections: number;
	depth: number;
	bytes: number;
	dead_letters: number;
	discards: Record<string, number> | null;
	rates: Rates;
	started_at: string;
	memory: { used_bytes: number; limit_bytes: number };
	disk: { used_bytes: number; free_bytes: number | null; full: boolean };
	listen: { messaging: string; messaging_tls: string; https: string };
	warnings: { code: string; detail: string; subject: string; at: string | null }[];
}

interface Session {
	user: string;
	stored: boolean;
	grants: Grant[] | null;
	rights: string[];
	rights_on_all: string[];
}

interface Grant {
	pattern: string;
	type: string;
	rights: string[];
}

interface Rights {
	role: string;
	grants: Grant[] | null;
}

interface User extends Rights {
	name: string;
	has_password: boolean;
}

interface Token extends Rights {
	id: string;
	name: string;
	owner: string;
	effective: { rights: string[]; grants: Grant[] | null };
	expires_at: string;
}

interface Certificate {
	use: string;
	subject: string;
	issuer: string;
	hosts: string;
	expires_at: string;
	fingerprint: string;
	file: string;
	generated: boolean;
}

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
