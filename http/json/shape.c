#include "http/json/shape.h"

#include "admin/audit/audit.h"
#include "admin/definitions.h"
#include "admin/messages/receive.h"
#include "admin/server/server.h"
#include "bridge/bridge.h"
#include "broker/queue/discards.h"
#include "broker/queue/policy.h"

#define WORDS(...)                     \
	.words = (const char *const[]) \
	{                              \
		__VA_ARGS__, NULL      \
	}
#define DISCARD_FIELD(constant, name, level, cause) name ":integer "

const struct shape shape_table[] = {
	{"DestinationType", .words = destination_type_names},
	{"PauseState", .words = pause_state_names},
	{"MessageState", .words = entry_state_names},
	{"MessageKind", .words = message_kind_names},
	{"BodyType", WORDS("bytes", "text", "map", "stream", "object", "none")},
	{"Way", .words = hop_kind_names},
	{"Cause", .words = cause_names},
	{"JobAction", .words = job_action_names},
	{"JobState", .words = job_state_names},
	{"AuditAction", .words = audit_action_names},
	{"PolicyType", .words = policy_scope_names},

	{"Outcome", .words = receive_outcome_names},
	{"Role", .words = role_names},
	{"Right", .words = grantable_names},
	{"Span", .words = span_names},
	{"Scope", WORDS("all", "producers", "consumers")},
	{"Format", WORDS("json", "csv")},
	{"AttributeOwner", WORDS("destination", "factory", "bridge")},

	{"Problem",
	 .fields = "status:integer code:string title:string detail:string position~integer "
		   "template:string arguments:[]string"},
	{"Health", .fields = "status:string"},
	{"Session", .fields = "user:string role:Role grants:[]Grant? rights:[]string "
			      "rights_on_all:[]string stored:boolean token~string"},
	{"Grant", .fields = "pattern:string type~PolicyType rights~[]Right"},
	{"User", .fields = "name:string role:Role grants:[]Grant? has_password:boolean "
			   "tokens:integer created_at:time?"},
	{"EffectiveRights", .fields = "rights:[]string grants:[]Grant?"},
	{"Token", .fields =
			  "id:id name:string owner:string role:Role grants:[]Grant? "
			  "effective:EffectiveRights created_at:time expires_at:time token~string"},
	{"Place", .fields = "type:DestinationType name:string subscription~string"},
	{"Address", .fields = "type:DestinationType name:string temporary~boolean"},
	{"Pause", .fields = "state:PauseState by:string at:time reason:string?"},
	{"Rates", .fields = "in:number out:number"},
	{"History",
	 .fields = "start:time step_ms:integer depth:[]integer in:[]number out:[]number"},

	{"Finding",
	 .fields =
		 "cause:Cause sentence:string attention:boolean remedy:string? place:Place? "
		 "messages:integer for_ms:integer until~time pause~Pause connection~id peer~string "
		 "transaction~id job~id bridge~string limit~string limit_value~integer"},
	{"Diagnosis", .fields = "+Finding also:Finding?"},
	{"Counts",
	 .fields =
		 "ready:integer scheduled:integer in_flight:integer retrying:integer held:integer"},
	{"Totals", .fields =
			   "received:integer acknowledged:integer expired:integer evicted:integer "
			   "dead_lettered:integer discarded:integer"},
	{"Figures",
	 .fields = "state:PauseState diagnosis:Diagnosis depth:integer bytes:integer counts:Counts "
		   "uncommitted:integer dead_letters:integer consumers:integer "
		   "oldest_age_ms:integer? "
		   "rates:Rates drain_ms:integer? trend:[]integer pause:Pause? job:id?"},
	{"Trouble", .fields = "place:Place +Figures"},
	{"Destination",
	 .fields = "type:DestinationType name:string +Figures node:string producers:integer "
		   "subscriptions~integer temporary:boolean created_at:time totals:Totals "
		   "attributes:Attributes attribute_sources~{}string"},
	{"Subscription", .fields = "id:string topic:string +Figures durable:boolean "
				   "client_id:string? selector:string?"},

	{"Attributes", .attributes = &destination_schema},
	{"AttributeChange", .fields = "+Attributes inherit~[]string"},
	{"Attribute", .fields = "name:string type:string nullable:boolean choices:[]string? "
				"default:any help:string"},
	{"Forward", .fields = "queue:string selector~string?"},
	{"Policy", .fields = "pattern:string type:PolicyType attributes:Attributes"},
	{"PolicyChange", .fields = "type~PolicyType +AttributeChange"},
	{"FactoryAttributes", .attributes = &factory_schema},
	{"FactoryChange", .fields = "+FactoryAttributes inherit~[]string"},
	{"Factory", .fields = "name:string url:string +FactoryAttributes"},
	{"BridgeState", .words = bridge_state_names},
	{"BridgeAttributes", .attributes = &bridge_schema},
	{"BridgeChange", .fields = "+BridgeAttributes inherit~[]string"},
	{"BridgeTotals", .fields = "carried:integer repeats:integer loops:integer "
				   "dead_lettered:integer unrouted:integer"},
	{"RemoteSubscription", .fields = "url:string topic:string client_id:string name:string"},
	{"BridgeDeletion", .fields = "remote_subscription:RemoteSubscription"},
	{"Bridge", .fields =
			   "name:string state:BridgeState has_password:boolean product:string? "
			   "waiting:integer? in_flight:integer lag_ms:integer? totals:BridgeTotals "
			   "last_error:string? last_error_at:time? "
			   "remote_subscription:RemoteSubscription? +BridgeAttributes"},
	{"BridgeTest", .fields = "connected:boolean product:string? error:string?"},

	{"NewMessage", .fields =
			       "body~string body_base64~string body_text~string body_type~BodyType "
			       "priority~priority "
			       "persistent~boolean ttl_ms~integer delay_ms~integer deliver_at~time "
			       "message_id~string "
			       "correlation_id~string type~string content_type~string "
			       "reply_to~Address properties~{}any "
			       "property_types~{}string"},
	{"Ids", .fields = "ids:[]id"},
	{"Hop", .fields = "from:Place at:time? job:id? way:Way"},
	{"Edit", .fields = "by:string at:time"},
	{"Message",
	 .fields = "id:id state:MessageState kind:MessageKind priority:priority "
		   "delivery_count:integer redelivered:boolean body_bytes:integer arrived_at:time "
		   "deliver_at:time? expires_at:time? history:[]Hop topic~string origin~Place "
		   "cause~string "
		   "dead_lettered_at~time? damaged~boolean message_id~string? persistent~boolean "
		   "sent_at~time? "
		   "correlation_id~string? type~string? content_type~string? reply_to~Address? "
		   "properties~{}any property_types~{}string edited~Edit body_type~BodyType "
		   "body~string "
		   "body_base64~string body_truncated~boolean charset~string body_text~string"},
	{"Found", .fields = "place:Place +Message"},
	{"Count", .fields = "count:integer bytes:integer"},
	{"DeadLetters",
	 .fields = "place:Place origin:Place origin_exists:boolean kind:MessageKind "
		   "cause:string count:integer first_at:time? last_at:time? mark:string"},
	{"Contents", .fields = "messages:integer subscriptions:integer subscription_ids:[]string"},
	{"BadLine", .fields = "line:integer detail:string"},
	{"Import",
	 .fields =
		 "imported:integer kept~integer unrouted~integer evicted~integer displaced~integer "
		 "skipped:integer dry_run:boolean bad_lines:[]BadLine"},
	{"ImportProgress", .fields = "line:integer imported:integer finished:boolean"},
	{"Lease", .fields = "lease:id? expires_at:time? items:[]Message"},

	{"Filter",
	 .fields = "ids~[]id selector~string text~string states~[]MessageState kinds~[]MessageKind "
		   "origin~any cause~string job~id before~time after~time limit~integer"},
	{"Job", .fields = "id:id action:JobAction state:JobState matched:integer done:integer "
			  "skipped:{}integer dry_run:boolean from:Place to~Place priority~priority "
			  "connections~[]id mark~string counting~boolean "
			  "filter:Filter by:string reason:string? started_at:time ended_at:time? "
			  "failure~string"},

	{"Consumer",
	 .fields = "destination:Place selector:string? prefetch:integer in_flight:integer "
		   "oldest_in_flight_ms:integer?"},
	{"Connection",
	 .fields = "id:id node:string protocol:string peer:string user:string client_id:string? "
		   "opened_at:time sent:integer delivered:integer "
		   "transactions:integer waiting_bytes:integer "
		   "consumers:[]Consumer"},
	{"Xid", .fields = "format:integer global:string branch:string"},
	{"Transaction",
	 .fields = "id:id state:string xid:Xid user:string client_id:string? started_at:time "
		   "prepared_at:time? forced_by:string? sends:integer acknowledgements:integer "
		   "destinations:[]Place"},

	{"PolicyDefinition", .fields = "pattern:string type~PolicyType attributes~Attributes"},
	{"DestinationDefinition",
	 .fields = "name:string type~DestinationType attributes~Attributes"},
	{"SubscriptionDefinition",
	 .fields = "topic:string id:string selector~string no_local~boolean"},
	{"FactoryDefinition", .fields = "name:string attributes~FactoryAttributes"},
	{"BridgeDefinition", .fields = "name:string attributes~BridgeAttributes"},
	{"Definitions", .fields =
				"policies~[]PolicyDefinition destinations~[]DestinationDefinition "
				"subscriptions~[]SubscriptionDefinition "
				"factories~[]FactoryDefinition bridges~[]BridgeDefinition"},
	{"Change", .fields = "name:string before~any after~any"},
	{"Difference", .fields = "kind:string name:string created:boolean changes:[]Change"},
	{"Differences", .fields = "dry_run:boolean differences:[]Difference digest~string"},
	{"Deed", .fields = "id:id at:time? user:string from:string action:AuditAction kind:string "
			   "subject:string? detail:string reason:string? token:string? "
			   "template:string? arguments:[]string"},
	{"SettingSource", .words = setting_source_names},
	{"Setting",
	 .fields = "key:string value:string source:SettingSource default:string live:boolean "
		   "changeable:boolean shared:boolean after_restart:string? after_reset:string? "
		   "overrides:string? "
		   "choices:[]string? help:string"},

	{"Memory", .fields = "used_bytes:integer limit_bytes:integer"},
	{"Disk", .fields = "used_bytes:integer free_bytes:integer? full:boolean"},
	{"Listen", .fields = "messaging:string http:string messaging_tls:string https:string"},
	{"Warning", .fields = "code:string detail:string subject:string at:time?"},
	{"Reload", .fields = "changed:[]string needs_restart:[]string overridden:[]string"},
	{"Certificate",
	 .fields = "use:string subject:string issuer:string hosts:string starts_at:time? "
		   "expires_at:time? fingerprint:string file:string generated:boolean"},
	{"NodeState", .words = node_state_names},
	{"Node", .fields =
			 "name:string state:NodeState asked:boolean slots:integer version:string "
			 "started_at:time address:string? messaging:string? messaging_tls:string? "
			 "console:string? queues:integer? topics:integer? connections:integer? "
			 "depth:integer? bytes:integer? rates:Rates? memory:Memory?"},
	{"Discards", .fields = DISCARD_REASONS(DISCARD_FIELD)},
	{"Broker",
	 .fields = "name:string cluster:boolean version:string state:PauseState pause:Pause? "
		   "started_at:time "
		   "queues:integer topics:integer connections:integer depth:integer bytes:integer "
		   "dead_letters:integer discards:Discards? resends_forgotten:integer "
		   "rates:Rates memory:Memory disk:Disk listen:Listen "
		   "warnings:[]Warning"},
	{0},
};

static const struct parameter terms[] = {
	{"limit", "integer", "At most this many."},
	{"cursor", "string", "The `next` of the page before."},
	{"format", "Format", "With `csv`, the header `Next-Cursor` gives the next page's cursor."},
	{"q", "string", "Only those with this text in them, in any letter case."},
	{"sort", "string", "A field, such as `depth`. With `-` in front, in falling order."},
	{"type", "string", "Of a destination, `queue` or `topic`. Of a message, its JMSType."},
	{"of", "AttributeOwner", "Whose attributes."},
	{"span", "Span", "The last five minutes, hour or day."},
	{"force", "boolean", "Even if that discards messages or cancels consumers."},
	{"expect_digest", "string",
	 "Refuse unless the differences are those of the dry run that gave this digest."},
	{"expect_messages", "integer", "Refuse if it holds more messages than this."},
	{"expect_subscriptions", "integer",
	 "Refuse if it has more durable subscriptions than this."},
	{"wait", "number", "Seconds to wait for the outcome."},
	{"reason", "string", "Why, for the audit trail."},
	{"scope", "Scope", "Which side."},
	{"id", "string", "The broker's id, the producer's message id, or a correlation id."},
	{"user", "string", "Only what this user did."},
	{"destination", "string", "Only those that consume from this name."},
	{"subscription", "string", "Only the consumers of this subscription to `destination`."},
	{"action", "AuditAction", "Only this action."},
	{"terms", "string",
	 "For a search in another language: a JSON list of terms that must all match. Each has "
	 "any of `text`, `actions`, `kinds`, `phrases` and `has_token`, of which one must."},
	{"subject", "string", "Only what was done to this name or id."},
	{"replace", "boolean", "Attributes that a definition leaves out are no longer set."},

	{"role", "Role", "What it may do at most."},
	{"grants", "[]Grant?",
	 "Where it may do that. Null is everywhere, and an empty list nowhere."},
	{"password", "string?",
	 "At least 8 characters. Null is for a user of a certificate or a directory."},
	{"name", "string", "What it is for."},
	{"owner", "string", "Whose it is, if not your own. That needs an admin."},
	{"expires_at", "time", "When it ends."},
	{"ttl_ms", "integer", "How long it lasts. The default is 90 days."},

	{"ids", "[]id", "Only these messages."},
	{"selector", "string", "A JMS selector."},
	{"text", "string", "Only messages with this in the body."},
	{"states", "[]MessageState", "Only messages in these states."},
	{"kinds", "[]MessageKind", "Only messages of these kinds."},
	{"origin", "string",
	 "Only messages that failed in, or else were last moved from, this name."},
	{"origin_type", "DestinationType", "The type of `origin`."},
	{"origin_subscription", "string", "The subscription of `origin`."},
	{"cause", "string", "Why it failed, exactly."},
	{"job", "id", "Only messages that this job brought here."},
	{"before", "time", "Only those from before then."},
	{"after", "time", "Only those from after then."},
	{"max_body_bytes", "integer", "Cut each body after this many bytes."},
	{"original", "boolean", "The message as it was before it was edited."},

	{"body", "string", "The body, as text."},
	{"body_base64", "string", "The body, as bytes."},
	{"body_text", "string", "The body, as text to store in the message's character set."},
	{"body_type", "BodyType", "What JMS consumers get."},
	{"priority", "priority", "From 0 (last) to 9 (first)."},
	{"correlation_id", "string?", "JMSCorrelationID."},
	{"content_type", "string?", "The body's media type."},
	{"reply_to", "Address?", "JMSReplyTo."},
	{"properties", "{}any", "Properties to set. Null removes one, and the others stay."},
	{"property_types", "{}string",
	 "By name, the types that JSON cannot tell, such as `short`."},
	{"retry", "boolean", "Also return the dead letter to where it failed."},

	{"skip_bad", "boolean", "Leave out bad lines, and import the rest."},
	{"in_batches", "boolean",
	 "Import as it comes, at any size. What came before a fault stays."},
	{"lease", "id", "As `receive` gave it."},
	{"lease_ms", "integer", "How long the lease lasts from now."},
	{"outcome", "Outcome", "Done, failed, or given back without a failure."},
	{"delay_ms", "integer", "Wait this long before the next delivery."},

	{"to", "Place", "The target."},
	{"auto_pause", "boolean", "Hold both ends paused while the job runs."},
	{"filter", "Filter", "All parts have to match. Without it, every message."},
	{"dry_run", "boolean", "Check and count, and change nothing."},
	{"mark", "string", "From a dry run. The job covers only the messages that it counted."},
	{"release", "boolean", "Close the connections that hold selected messages."},
	{"rate", "integer", "At most this many messages a second."},
};

const struct shape *shape_find(struct slice name)
{
	for (const struct shape *shape = shape_table; shape->name; shape++)
		if (slice_is(name, shape->name))
			return shape;
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): the table nests a few levels deep
void shape_each_field(const struct shape *shape,
		      void (*visit)(void *context, const struct shape_field *field), void *context)
{
	struct slice rest = slice_of(shape->fields);

	for (struct slice word; slice_next_part(&rest, ' ', &word);) {
		struct shape_field field = {.optional = slice_has(word, '~')};

		if (slice_take_prefix(&word, "+"))
			shape_each_field(shape_find(word), visit, context);
		else if (slice_cut(word, field.optional ? '~' : ':', &field.name, &field.type))
			visit(context, &field);
	}
	for (size_t i = 0; shape->attributes && i < shape->attributes->count; i++) {
		const struct attribute *attribute = &shape->attributes->table[i];

		visit(context, &(struct shape_field){slice_of(attribute->name), .optional = true,
						     .attribute = attribute});
	}
}

const struct parameter *parameter_find(struct slice name)
{
	size_t index = 0;

	while (index < COUNT_OF(terms) - 1 && !slice_is(name, terms[index].name))
		index++;
	assert(slice_is(name, terms[index].name));
	return &terms[index];
}
