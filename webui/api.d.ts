/** The REST API's JSON. `make generate` writes this file from the shapes in http/api. */

type Format = "json" | "csv";

type Spelling = "broker" | "mqtt";

type Problem = {
	status: number;
	code: string;
	title: string;
	detail: string;
	position?: number;
	template: string;
	arguments: string[];
};

type Health = {
	status: string;
};

type RequestView = {
	address: string;
	scheme: string;
	host: string;
	base_path: string;
	proxies: string[];
	untrusted_proxy: boolean;
};

type DestinationType = "queue" | "topic";

type PauseState = "running" | "producers_paused" | "consumers_paused" | "paused";

type Scope = "all" | "producers" | "consumers";

type Span = "minutes" | "hour" | "day";

type Cause = "disk_low" | "memory_low" | "full" | "paused" | "prepared_transaction" | "bridge_target_full" | "unacknowledged" | "open_transaction" | "damaged" | "no_selector_matches" | "not_asking" | "no_consumer" | "client_away" | "dead_letters" | "redelivery_delay" | "schedule_blocked" | "taking_turns" | "held_by_move" | "committing" | "scheduled" | "schedules" | "retained" | "moving" | "empty";

type AttributeOwner = "destination" | "factory" | "bridge";

type DestinationRef = {
	type: DestinationType;
	name: string;
	subscription?: string;
};

type Pause = {
	state: PauseState;
	by: string;
	at: string;
	reason: string | null;
};

type Rates = {
	in: number;
	out: number;
};

type Durations = {
	messages: number[];
	mean_ms: number[];
	longest_ms: number[];
};

type TrafficHistory = {
	start: string;
	step_ms: number;
	depth: number[];
	in: number[];
	out: number[];
	waiting?: Durations;
	with_consumer?: Durations;
};

type Finding = {
	cause: Cause;
	sentence: string;
	attention: boolean;
	remedy: string | null;
	place: DestinationRef | null;
	messages: number;
	for_ms: number;
	until?: string;
	pause?: Pause;
	connection?: string;
	peer?: string;
	transaction?: string;
	job?: string;
	bridge?: string;
	limit?: string;
	limit_value?: number;
};

type Diagnosis = {
	cause: Cause;
	sentence: string;
	attention: boolean;
	remedy: string | null;
	place: DestinationRef | null;
	messages: number;
	for_ms: number;
	until?: string;
	pause?: Pause;
	connection?: string;
	peer?: string;
	transaction?: string;
	job?: string;
	bridge?: string;
	limit?: string;
	limit_value?: number;
	also: Finding | null;
};

type Counts = {
	ready: number;
	scheduled: number;
	in_flight: number;
	retrying: number;
	held: number;
};

type Totals = {
	received: number;
	acknowledged: number;
	expired: number;
	evicted: number;
	dead_lettered: number;
	discarded: number;
};

type DestinationStats = {
	state: PauseState;
	diagnosis: Diagnosis;
	depth: number;
	bytes: number;
	counts: Counts;
	uncommitted: number;
	dead_letters: number;
	consumers: number;
	oldest_age_ms: number | null;
	rates: Rates;
	drain_ms: number | null;
	trend: number[];
	pause: Pause | null;
	job: string | null;
};

type AttentionItem = {
	place: DestinationRef;
	state: PauseState;
	diagnosis: Diagnosis;
	depth: number;
	bytes: number;
	counts: Counts;
	uncommitted: number;
	dead_letters: number;
	consumers: number;
	oldest_age_ms: number | null;
	rates: Rates;
	drain_ms: number | null;
	trend: number[];
	pause: Pause | null;
	job: string | null;
};

type Destination = {
	type: DestinationType;
	name: string;
	state: PauseState;
	diagnosis: Diagnosis;
	depth: number;
	bytes: number;
	counts: Counts;
	uncommitted: number;
	dead_letters: number;
	consumers: number;
	oldest_age_ms: number | null;
	rates: Rates;
	drain_ms: number | null;
	trend: number[];
	pause: Pause | null;
	job: string | null;
	node: string;
	producers: number;
	subscriptions?: number;
	temporary: boolean;
	created_at: string;
	totals: Totals;
	attributes: Attributes;
	attribute_sources?: Record<string, string>;
};

type Subscription = {
	id: string;
	topic: string;
	state: PauseState;
	diagnosis: Diagnosis;
	depth: number;
	bytes: number;
	counts: Counts;
	uncommitted: number;
	dead_letters: number;
	consumers: number;
	oldest_age_ms: number | null;
	rates: Rates;
	drain_ms: number | null;
	trend: number[];
	pause: Pause | null;
	job: string | null;
	durable: boolean;
	client_id: string | null;
	selector: string | null;
};

type Attributes = {
	max_messages?: number | null;
	max_bytes?: number | null;
	max_message_bytes?: number | null;
	max_producers?: number | null;
	max_consumers?: number | null;
	max_active_consumers?: number | null;
	limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority";
	paused_send?: "wait" | "reject";
	no_acknowledge?: boolean;
	ordered?: boolean;
	local_only?: boolean;
	forward_to?: Forward[] | null;
	forward_only?: boolean;
	virtual_prefix?: string | null;
	selector_aware?: boolean;
	last_value_key?: string | null;
	history_messages?: number;
	history_bytes?: number;
	history_ms?: number | null;
	trace?: "persistent" | "all" | "off";
	retain_ms?: number | null;
	ack_timeout_ms?: number | null;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
	redelivery_multiplier?: number;
	redelivery_max_delay_ms?: number;
	dead_letter_queue?: string | null;
	dead_letter_expired?: boolean;
	dead_letter_non_persistent?: boolean;
	dead_letter_evicted?: boolean;
	non_durable_max_messages?: number | null;
	non_durable_max_bytes?: number | null;
	non_durable_limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority" | "same";
	non_durable_stall_ms?: number | null;
};

type AttributeChange = {
	max_messages?: number | null;
	max_bytes?: number | null;
	max_message_bytes?: number | null;
	max_producers?: number | null;
	max_consumers?: number | null;
	max_active_consumers?: number | null;
	limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority";
	paused_send?: "wait" | "reject";
	no_acknowledge?: boolean;
	ordered?: boolean;
	local_only?: boolean;
	forward_to?: Forward[] | null;
	forward_only?: boolean;
	virtual_prefix?: string | null;
	selector_aware?: boolean;
	last_value_key?: string | null;
	history_messages?: number;
	history_bytes?: number;
	history_ms?: number | null;
	trace?: "persistent" | "all" | "off";
	retain_ms?: number | null;
	ack_timeout_ms?: number | null;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
	redelivery_multiplier?: number;
	redelivery_max_delay_ms?: number;
	dead_letter_queue?: string | null;
	dead_letter_expired?: boolean;
	dead_letter_non_persistent?: boolean;
	dead_letter_evicted?: boolean;
	non_durable_max_messages?: number | null;
	non_durable_max_bytes?: number | null;
	non_durable_limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority" | "same";
	non_durable_stall_ms?: number | null;
	inherit?: string[];
};

type Attribute = {
	name: string;
	type: string;
	nullable: boolean;
	choices: string[] | null;
	default: any;
	help: string;
};

type Forward = {
	queue: string;
	selector?: string | null;
};

type DeletionPreview = {
	messages: number;
	subscriptions: number;
	subscription_ids: string[];
};

type PolicyType = "both" | "queue" | "topic";

type Policy = {
	pattern: string;
	type: PolicyType;
	attributes: Attributes;
};

type PolicyChange = {
	type?: PolicyType;
	max_messages?: number | null;
	max_bytes?: number | null;
	max_message_bytes?: number | null;
	max_producers?: number | null;
	max_consumers?: number | null;
	max_active_consumers?: number | null;
	limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority";
	paused_send?: "wait" | "reject";
	no_acknowledge?: boolean;
	ordered?: boolean;
	local_only?: boolean;
	forward_to?: Forward[] | null;
	forward_only?: boolean;
	virtual_prefix?: string | null;
	selector_aware?: boolean;
	last_value_key?: string | null;
	history_messages?: number;
	history_bytes?: number;
	history_ms?: number | null;
	trace?: "persistent" | "all" | "off";
	retain_ms?: number | null;
	ack_timeout_ms?: number | null;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
	redelivery_multiplier?: number;
	redelivery_max_delay_ms?: number;
	dead_letter_queue?: string | null;
	dead_letter_expired?: boolean;
	dead_letter_non_persistent?: boolean;
	dead_letter_evicted?: boolean;
	non_durable_max_messages?: number | null;
	non_durable_max_bytes?: number | null;
	non_durable_limit_behavior?: "flow_control" | "reject_newest" | "remove_oldest" | "remove_low_priority" | "same";
	non_durable_stall_ms?: number | null;
	inherit?: string[];
};

type MessageState = "ready" | "scheduled" | "in_flight" | "retrying" | "held";

type MessageKind = "normal" | "undeliverable" | "expired" | "evicted";

type BodyType = "bytes" | "text" | "map" | "stream" | "object" | "none";

type HopKind = "moved" | "dead_lettered" | "retried" | "copied" | "replayed";

type Address = {
	type: DestinationType;
	name: string;
	temporary?: boolean;
};

type NewMessage = {
	body?: string;
	body_base64?: string;
	body_text?: string;
	body_type?: BodyType;
	priority?: number;
	persistent?: boolean;
	ttl_ms?: number;
	delay_ms?: number;
	deliver_at?: string;
	message_id?: string;
	correlation_id?: string;
	type?: string;
	content_type?: string;
	reply_to?: Address;
	properties?: Record<string, any>;
	property_types?: Record<string, string>;
};

type Ids = {
	ids: string[];
};

type Hop = {
	from: DestinationRef;
	at: string | null;
	job: string | null;
	way: HopKind;
};

type Edit = {
	by: string;
	at: string;
};

type Message = {
	id: string;
	state: MessageState;
	kind: MessageKind;
	priority: number;
	delivery_count: number;
	redelivered: boolean;
	body_bytes: number;
	arrived_at: string;
	deliver_at: string | null;
	expires_at: string | null;
	history: Hop[];
	topic?: string;
	sent_to?: DestinationRef;
	origin?: DestinationRef;
	cause?: string;
	dead_lettered_at?: string | null;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	sent_at?: string | null;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Address | null;
	properties?: Record<string, any>;
	property_types?: Record<string, string>;
	edited?: Edit;
	body_type?: BodyType;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
	charset?: string;
	body_text?: string;
};

type Filter = {
	ids?: string[];
	selector?: string;
	text?: string;
	states?: MessageState[];
	kinds?: MessageKind[];
	origin?: any;
	cause?: string;
	job?: string;
	before?: string;
	after?: string;
	limit?: number;
	left_after?: string;
	left_before?: string;
	left_by?: LeftBy[];
	consumer?: string;
	topics?: string;
	spelling?: Spelling;
};

type SearchHit = {
	place: DestinationRef;
	id: string;
	state: MessageState;
	kind: MessageKind;
	priority: number;
	delivery_count: number;
	redelivered: boolean;
	body_bytes: number;
	arrived_at: string;
	deliver_at: string | null;
	expires_at: string | null;
	history: Hop[];
	topic?: string;
	sent_to?: DestinationRef;
	origin?: DestinationRef;
	cause?: string;
	dead_lettered_at?: string | null;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	sent_at?: string | null;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Address | null;
	properties?: Record<string, any>;
	property_types?: Record<string, string>;
	edited?: Edit;
	body_type?: BodyType;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
	charset?: string;
	body_text?: string;
};

type Count = {
	count: number;
	bytes: number;
};

type DeadLetters = {
	place: DestinationRef;
	origin: DestinationRef;
	origin_exists: boolean;
	kind: MessageKind;
	cause: string;
	count: number;
	first_at: string | null;
	last_at: string | null;
	mark: string;
};

type TraceEventKind = "sent" | "delivered" | "failed" | "acknowledged" | "expired" | "evicted" | "dead_lettered" | "moved" | "copied" | "edited" | "reprioritized" | "deleted" | "restored" | "replayed";

type TraceEvent = {
	event: TraceEventKind;
	at: string;
	id: string;
	message_id?: string;
	correlation_id?: string;
	destination?: DestinationRef;
	to?: DestinationRef;
	source_id?: string;
	user?: string;
	client_id?: string;
	address?: string;
	protocol?: string;
	bridge?: string;
	job?: string;
	cause?: string;
	attempt?: number;
	priority?: number;
	previous_priority?: number;
};

type TraceReach = {
	enabled: boolean;
	since: string | null;
	truncated: boolean;
	damaged?: boolean;
};

type LeftBy = "acknowledged" | "expired" | "evicted" | "failed" | "deleted";

type Order = "oldest" | "newest";

type TrashKind = "purge" | "deletion";

type Actor = {
	user?: string;
	client_id?: string;
	address?: string;
	protocol?: string;
	bridge?: string;
};

type KeptMessage = {
	id: string;
	state: MessageState;
	kind: MessageKind;
	priority: number;
	delivery_count: number;
	redelivered: boolean;
	body_bytes: number;
	arrived_at: string;
	deliver_at: string | null;
	expires_at: string | null;
	history: Hop[];
	topic?: string;
	sent_to?: DestinationRef;
	origin?: DestinationRef;
	cause?: string;
	dead_lettered_at?: string | null;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	sent_at?: string | null;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Address | null;
	properties?: Record<string, any>;
	property_types?: Record<string, string>;
	edited?: Edit;
	body_type?: BodyType;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
	charset?: string;
	body_text?: string;
	left_at: string;
	left_by: LeftBy;
	consumer?: Actor;
};

type Retention = {
	retain_ms: number | null;
	messages: number;
	bytes: number;
	dropped: number;
	gave_way_at: string | null;
	since: string | null;
};

type TrashItem = {
	id: string;
	kind: TrashKind;
	from: DestinationRef;
	messages: number;
	bytes: number;
	dropped: number;
	gave_way_at: string | null;
	by: string;
	deleted_at: string;
	expires_at: string;
	job?: string;
};

type BadLine = {
	line: number;
	detail: string;
};

type Import = {
	imported: number;
	kept?: number;
	unrouted?: number;
	evicted?: number;
	displaced?: number;
	skipped: number;
	dry_run: boolean;
	bad_lines: BadLine[];
};

type ImportProgress = {
	line: number;
	imported: number;
	finished: boolean;
};

type Outcome = "ack" | "nack" | "release";

type Lease = {
	lease: string | null;
	expires_at: string | null;
	items: Message[];
};

type JobAction = "move" | "reprioritize" | "purge" | "retry" | "copy" | "deliver" | "restore" | "restore_priorities" | "replay";

type JobState = "running" | "done" | "cancelled" | "failed";

type Job = {
	id: string;
	action: JobAction;
	state: JobState;
	matched: number;
	done: number;
	skipped: Record<string, number>;
	dry_run: boolean;
	from: DestinationRef;
	to?: DestinationRef;
	priority?: number;
	connections?: string[];
	mark?: string;
	counting?: boolean;
	filter: Filter;
	permanent?: boolean;
	trash?: string;
	by: string;
	reason: string | null;
	started_at: string;
	ended_at: string | null;
	failure?: string;
};

type Schedule = {
	id: string;
	destination: DestinationRef;
	sender: string | null;
	state: MessageState;
	next_at: string;
	cron: string | null;
	period_ms: number | null;
	repeats: number | null;
};

type MqttFilter = {
	filter: string;
	pattern: string;
	group: string | null;
	qos: number;
	no_local: boolean;
	retain_as_published: boolean;
	subscription_id: number | null;
};

type MqttWill = {
	topic: string;
	mqtt_topic: string;
	qos: number;
	retain: boolean;
	body_bytes: number;
	delay_ms: number;
	due_at: string | null;
};

type MqttSession = {
	client_id: string;
	lasting: boolean;
	connected: boolean;
	connected_at: string | null;
	left_at: string | null;
	expiry_ms: number | null;
	expires_at: string | null;
	connection: string | null;
	peer: string | null;
	user: string | null;
	filter_count: number;
	filters: MqttFilter[];
	will: MqttWill | null;
	backlog: AttentionItem | null;
};

type MqttSubscriber = {
	client_id: string;
	connected: boolean;
	place: DestinationRef;
};

type RetainedMessage = {
	mqtt_topic: string;
	qos: number;
	id: string;
	state: MessageState;
	kind: MessageKind;
	priority: number;
	delivery_count: number;
	redelivered: boolean;
	body_bytes: number;
	arrived_at: string;
	deliver_at: string | null;
	expires_at: string | null;
	history: Hop[];
	topic?: string;
	sent_to?: DestinationRef;
	origin?: DestinationRef;
	cause?: string;
	dead_lettered_at?: string | null;
	damaged?: boolean;
	message_id?: string | null;
	persistent?: boolean;
	sent_at?: string | null;
	correlation_id?: string | null;
	type?: string | null;
	content_type?: string | null;
	reply_to?: Address | null;
	properties?: Record<string, any>;
	property_types?: Record<string, string>;
	edited?: Edit;
	body_type?: BodyType;
	body?: string;
	body_base64?: string;
	body_truncated?: boolean;
	charset?: string;
	body_text?: string;
};

type Consumer = {
	destination: DestinationRef;
	selector: string | null;
	prefetch: number;
	in_flight: number;
	oldest_in_flight_ms: number | null;
};

type Connection = {
	id: string;
	node: string;
	protocol: string;
	peer: string;
	user: string;
	client_id: string | null;
	opened_at: string;
	sent: number;
	delivered: number;
	transactions: number;
	waiting_bytes: number;
	consumers: Consumer[];
};

type Xid = {
	format: number;
	global: string;
	branch: string;
};

type Transaction = {
	id: string;
	state: string;
	xid: Xid;
	user: string;
	client_id: string | null;
	started_at: string;
	prepared_at: string | null;
	forced_by: string | null;
	sends: number;
	acknowledgements: number;
	destinations: DestinationRef[];
};

type FactoryAttributes = {
	addresses?: string | null;
	tls?: boolean | null;
	client_id?: string | null;
	xa?: boolean;
	prefetch?: number | null;
	reconnect?: boolean;
	reconnect_attempts?: number | null;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
};

type FactoryChange = {
	addresses?: string | null;
	tls?: boolean | null;
	client_id?: string | null;
	xa?: boolean;
	prefetch?: number | null;
	reconnect?: boolean;
	reconnect_attempts?: number | null;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
	inherit?: string[];
};

type Factory = {
	name: string;
	url: string;
	addresses?: string | null;
	tls?: boolean | null;
	client_id?: string | null;
	xa?: boolean;
	prefetch?: number | null;
	reconnect?: boolean;
	reconnect_attempts?: number | null;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
	max_redeliveries?: number | null;
	redelivery_delay_ms?: number;
};

type BridgeState = "connecting" | "running" | "waiting" | "retrying" | "paused";

type BridgeAttributes = {
	direction?: "pull" | "push";
	url?: string | null;
	remote?: string | null;
	remote_type?: "queue" | "topic";
	local?: string | null;
	local_type?: "queue" | "topic";
	selector?: string | null;
	user?: string | null;
	password?: string | null;
	virtual_host?: string | null;
	ca_file?: string | null;
	window?: number;
	remembered_ids?: number;
	heart_beat_ms?: number;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
};

type BridgeChange = {
	direction?: "pull" | "push";
	url?: string | null;
	remote?: string | null;
	remote_type?: "queue" | "topic";
	local?: string | null;
	local_type?: "queue" | "topic";
	selector?: string | null;
	user?: string | null;
	password?: string | null;
	virtual_host?: string | null;
	ca_file?: string | null;
	window?: number;
	remembered_ids?: number;
	heart_beat_ms?: number;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
	inherit?: string[];
};

type BridgeTotals = {
	carried: number;
	repeats: number;
	loops: number;
	dead_lettered: number;
	unrouted: number;
};

type RemoteSubscription = {
	url: string;
	topic: string;
	client_id: string;
	name: string;
};

type BridgeDeletion = {
	remote_subscription: RemoteSubscription;
};

type Bridge = {
	name: string;
	state: BridgeState;
	has_password: boolean;
	product: string | null;
	waiting: number | null;
	in_flight: number;
	lag_ms: number | null;
	totals: BridgeTotals;
	last_error: string | null;
	last_error_at: string | null;
	remote_subscription: RemoteSubscription | null;
	direction?: "pull" | "push";
	url?: string | null;
	remote?: string | null;
	remote_type?: "queue" | "topic";
	local?: string | null;
	local_type?: "queue" | "topic";
	selector?: string | null;
	user?: string | null;
	password?: string | null;
	virtual_host?: string | null;
	ca_file?: string | null;
	window?: number;
	remembered_ids?: number;
	heart_beat_ms?: number;
	reconnect_delay_ms?: number;
	reconnect_max_delay_ms?: number;
};

type BridgeTest = {
	connected: boolean;
	product: string | null;
	error: string | null;
};

type AlertChannel = "json" | "slack" | "teams" | "email";

type SubjectKind = "queue" | "topic" | "subscription" | "broker" | "store" | "node" | "bridge" | "certificate" | "token" | "backup" | "login" | "alert";

type AlertAttributes = {
	url?: string | null;
	format?: "auto" | "json" | "slack" | "teams" | "email";
	secret?: string | null;
	to?: string | null;
	from?: string | null;
	user?: string | null;
	password?: string | null;
	starttls?: "auto" | "always" | "never";
	ca_file?: string | null;
	subjects?: string | null;
	pattern?: string | null;
	causes?: string | null;
	min_depth?: number | null;
	min_age_ms?: number | null;
	for_ms?: number;
	clear_ms?: number;
	group_ms?: number;
	timeout_ms?: number;
	retry_delay_ms?: number;
};

type AlertChange = {
	url?: string | null;
	format?: "auto" | "json" | "slack" | "teams" | "email";
	secret?: string | null;
	to?: string | null;
	from?: string | null;
	user?: string | null;
	password?: string | null;
	starttls?: "auto" | "always" | "never";
	ca_file?: string | null;
	subjects?: string | null;
	pattern?: string | null;
	causes?: string | null;
	min_depth?: number | null;
	min_age_ms?: number | null;
	for_ms?: number;
	clear_ms?: number;
	group_ms?: number;
	timeout_ms?: number;
	retry_delay_ms?: number;
	inherit?: string[];
};

type Incident = {
	id: string;
	kind: SubjectKind;
	name: string;
	subscription: string | null;
	label: string;
	cause: string;
	text: string;
	link: string | null;
	started_at: string;
	ended_at: string | null;
};

type Alert = {
	name: string;
	receiver: string | null;
	channel: AlertChannel;
	has_url: boolean;
	has_secret: boolean;
	has_password: boolean;
	silenced_until: string | null;
	firing: number;
	incidents: Incident[];
	last_sent_at: string | null;
	last_error: string | null;
	last_error_at: string | null;
	url?: string | null;
	format?: "auto" | "json" | "slack" | "teams" | "email";
	secret?: string | null;
	to?: string | null;
	from?: string | null;
	user?: string | null;
	password?: string | null;
	starttls?: "auto" | "always" | "never";
	ca_file?: string | null;
	subjects?: string | null;
	pattern?: string | null;
	causes?: string | null;
	min_depth?: number | null;
	min_age_ms?: number | null;
	for_ms?: number;
	clear_ms?: number;
	group_ms?: number;
	timeout_ms?: number;
	retry_delay_ms?: number;
};

type AlertTest = {
	delivered: boolean;
	error: string | null;
};

type PolicyDefinition = {
	pattern: string;
	type?: PolicyType;
	attributes?: Attributes;
};

type DestinationDefinition = {
	name: string;
	type?: DestinationType;
	attributes?: Attributes;
};

type SubscriptionDefinition = {
	topic: string;
	id: string;
	selector?: string;
	no_local?: boolean;
};

type FactoryDefinition = {
	name: string;
	attributes?: FactoryAttributes;
};

type BridgeDefinition = {
	name: string;
	attributes?: BridgeAttributes;
};

type AlertDefinition = {
	name: string;
	attributes?: AlertAttributes;
};

type GroupDefinition = {
	name: string;
	role: Role;
	grants?: Grant[] | null;
};

type UserDefinition = {
	name: string;
	role: Role;
	grants?: Grant[] | null;
	password?: string | null;
};

type Definitions = {
	policies?: PolicyDefinition[];
	destinations?: DestinationDefinition[];
	subscriptions?: SubscriptionDefinition[];
	factories?: FactoryDefinition[];
	bridges?: BridgeDefinition[];
	alerts?: AlertDefinition[];
	groups?: GroupDefinition[];
	users?: UserDefinition[];
};

type PropertyFile = {
	name: string;
	content: string;
};

type ActiveMqFiles = {
	configuration: string;
	properties?: PropertyFile[];
};

type NoteKind = "omitted" | "changed" | "unneeded";

type Note = {
	kind: NoteKind;
	line: number;
	subject: string;
	detail: string;
	template: string;
	arguments: string[];
};

type Conversion = {
	definitions: Definitions;
	settings: Record<string, string>;
	notes: Note[];
};

type Change = {
	name: string;
	before?: any;
	after?: any;
};

type Difference = {
	kind: string;
	name: string;
	created: boolean;
	changes: Change[];
};

type Differences = {
	dry_run: boolean;
	differences: Difference[];
	digest?: string;
};

type AuditAction = "create" | "configure" | "delete" | "pause" | "resume" | "silence" | "unsilence" | "move" | "copy" | "retry" | "reprioritize" | "deliver" | "purge" | "finish" | "cancel" | "send" | "edit" | "export" | "import" | "apply" | "close" | "commit" | "rollback" | "drain" | "forget" | "reload" | "backup" | "restore" | "stop" | "login" | "login_failed" | "damaged" | "restore_priorities" | "replay" | "empty";

type AuditEntry = {
	id: string;
	at: string | null;
	user: string;
	from: string;
	action: AuditAction;
	kind: string;
	subject: string | null;
	detail: string;
	reason: string | null;
	token: string | null;
	template: string | null;
	arguments: string[];
};

type Memory = {
	used_bytes: number;
	limit_bytes: number;
};

type Disk = {
	used_bytes: number;
	free_bytes: number | null;
	full: boolean;
};

type PartUsage = {
	bytes: number;
	dropped_bytes: number;
	gave_way_at: string | null;
};

type HistoryUsage = {
	trace: PartUsage;
	trash: PartUsage;
	retention: PartUsage;
};

type Listen = {
	messaging: string;
	http: string;
	messaging_tls: string;
	https: string;
};

type Warning = {
	code: string;
	detail: string;
	subject: string;
	at: string | null;
};

type Reload = {
	changed: string[];
	needs_restart: string[];
	overridden: string[];
};

type Discards = {
	undeliverable: number;
	expired: number;
	evicted: number;
	unrouted: number;
	abandoned: number;
	deleted: number;
	session_ended: number;
	duplicate: number;
	refused: number;
	unconfirmed: number;
	echo: number;
	replaced: number;
	cancelled: number;
};

type Broker = {
	name: string;
	cluster: boolean;
	version: string;
	state: PauseState;
	pause: Pause | null;
	started_at: string;
	queues: number;
	topics: number;
	connections: number;
	depth: number;
	bytes: number;
	dead_letters: number;
	discards: Discards | null;
	resends_forgotten: number;
	rates: Rates;
	memory: Memory;
	disk: Disk;
	history: HistoryUsage | null;
	trash_max_age_ms: number;
	listen: Listen;
	warnings: Warning[];
};

type NodeState = "serving" | "draining" | "drained" | "unreachable" | "down";

type ClusterNode = {
	name: string;
	state: NodeState;
	asked: boolean;
	slots: number;
	version: string;
	started_at: string;
	address: string | null;
	messaging: string | null;
	messaging_tls: string | null;
	console: string | null;
	queues: number | null;
	topics: number | null;
	connections: number | null;
	depth: number | null;
	bytes: number | null;
	rates: Rates | null;
	memory: Memory | null;
};

type BackupResult = {
	started_at: string;
	ended_at: string;
	node: string;
	bytes: number;
	error: string | null;
};

type KeptBackup = {
	file: string;
	taken_at: string;
	bytes: number;
};

type Backups = {
	schedule: string | null;
	directory: string | null;
	keep: number;
	next_at: string | null;
	running_since: string | null;
	overdue: boolean;
	last: BackupResult | null;
	last_success_at: string | null;
	checking_directory: boolean;
	directory_error: string | null;
	kept: KeptBackup[];
};

type Certificate = {
	use: string;
	subject: string;
	issuer: string;
	hosts: string;
	starts_at: string | null;
	expires_at: string | null;
	fingerprint: string;
	file: string;
	generated: boolean;
};

type SettingSource = "default" | "file" | "environment" | "option" | "stored";

type Setting = {
	key: string;
	value: string;
	source: SettingSource;
	default: string;
	live: boolean;
	changeable: boolean;
	shared: boolean;
	after_restart: string | null;
	after_reset: string | null;
	overrides: string | null;
	choices: string[] | null;
	help: string;
};

type Role = "app" | "viewer" | "operator" | "admin" | "backup";

type Right = "send" | "consume" | "browse" | "manage";

type Grant = {
	pattern: string;
	type?: PolicyType;
	rights?: Right[];
};

type User = {
	name: string;
	role: Role;
	grants: Grant[] | null;
	has_password: boolean;
	tokens: number;
	created_at: string | null;
};

type EffectiveRights = {
	rights: string[];
	grants: Grant[] | null;
};

type Token = {
	id: string;
	name: string;
	owner: string;
	role: Role;
	grants: Grant[] | null;
	effective: EffectiveRights;
	created_at: string;
	expires_at: string;
	token?: string;
};

type Group = {
	name: string;
	role: Role;
	grants: Grant[] | null;
	settings_role: Role | null;
	created_at: string;
};

type SettingsGroup = {
	name: string;
	role: Role;
};

type SettingsGroups = {
	from_settings: SettingsGroup[];
};

type Session = {
	user: string;
	role: Role;
	grants: Grant[] | null;
	rights: string[];
	rights_on_all: string[];
	stored: boolean;
	token?: string;
};

type LoginMethods = {
	password: boolean;
	single_sign_on: boolean;
};

type Authorization = {
	url: string;
	secret: string;
};

type JolokiaRequest = {
	type: string;
	mbean?: string;
	attribute?: any;
	path?: string;
	config?: Record<string, any>;
};
