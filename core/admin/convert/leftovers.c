#include "admin/convert/leftovers.h"

#include "format/quantity.h"

struct advice {
	enum note_kind kind;
	/*
	 * Globs for the names of elements and attributes, with commas between. NAME:GLOB is for an
	 * attribute whose value matches, or an element whose qualifying attribute does. A value
	 * that reads as a flag, such as 0, is matched as `true` or `false`.
	 */
	const char *names;
	const char *sentence;
};

/*
 * The first row that matches applies. Where the value decides, the unneeded row names the value
 * that agrees with Penstock, so that one which cannot be read is reported as omitted.
 */
static const struct advice advice_table[] = {
	{NOTE_UNNEEDED,
	 "dataDirectory,dataDirectoryFile,tmpDataDirectory,schedulerDirectory,kahaDB,mKahaDB,"
	 "kahaPersistenceAdapter,levelDB,amqPersistenceAdapter,jobSchedulerStore,tempDataStore",
	 "Penstock has its own store, in the directory that --data names. Stored messages are not "
	 "converted; move them with a bridge."},
	{NOTE_OMITTED,
	 "jdbcPersistenceAdapter,journalPersistenceAdapter*,journaledJDBC,bean:*DataSource",
	 "For a store in a database, set store.url to a PostgreSQL database. Stored messages are "
	 "not converted; move them with a bridge."},
	{NOTE_OMITTED, "replicatedLevelDB,masterConnector,*ocker",
	 "For failover, run a cluster on PostgreSQL, with store.url and cluster.listen."},
	{NOTE_OMITTED,
	 "persistent,memoryPersistenceAdapter,deleteAllMessagesOnStartup,"
	 "forcePersistencyModeBrokerPlugin",
	 "Each producer decides whether its messages are persistent, and those survive a restart; "
	 "set the delivery mode in the clients."},
	{NOTE_OMITTED,
	 "networkConnector*,*NetworkConnector,networkBridgeFilterFactory,jmsBridgeConnectors,"
	 "proxyConnectors,gcWithNetworkConsumers",
	 "Penstock joins no network of brokers; run a cluster in its place, or define a bridge for "
	 "each destination that must reach another broker."},
	{NOTE_OMITTED, "discoveryUri,updateCluster*,rebalanceClusterClients",
	 "Clients do not discover brokers; list every node in their failover URL."},
	{NOTE_OMITTED, "sslContext",
	 "Penstock reads no Java key store; export the certificate and key as PEM, and set "
	 "tls.certificate and tls.key, and tls.client_ca for a trust store."},
	{NOTE_UNNEEDED,
	 "useJmx:false,managementContext:false,enableStatistics,advanced*StatisticsEnabled:false",
	 "There is no JMX; monitor through /metrics, the REST API or the read-only /api/jolokia."},
	{NOTE_OMITTED, "useJmx,managementContext,advanced*StatisticsEnabled",
	 "There is no JMX; monitor through /metrics, the REST API or the read-only /api/jolokia."},
	{NOTE_UNNEEDED, "import:*jetty*",
	 "The console is built in; set listen.http or listen.https for its address."},
	{NOTE_OMITTED, "import",
	 "Imported files are not read; copy what they add to the broker into this file, and "
	 "convert again."},
	{NOTE_UNNEEDED, "bean:*Placeholder*,property-placeholder,bean:*jasypt*",
	 "Placeholders are resolved from the property files that are given with this file, and the "
	 "files named here are not read."},
	{NOTE_UNNEEDED,
	 "bean:*SpringContextHook,bean:*Log4jLogQuery,destroyApplicationContextOnStop,"
	 "useShutdownHook,systemExitOnShutdown*,start,startAsync,restartAllowed,id,brokerId,"
	 "name,description,ioExceptionHandler,*TaskRunner*",
	 "This concerns only how ActiveMQ runs in Java and Spring."},
	{NOTE_OMITTED, "bean,camelContext,ref,plugins",
	 "Penstock runs no Java code; if this matters to clients, run it as an application of its "
	 "own."},
	{NOTE_OMITTED, "broker",
	 "Only the first broker is converted; put this one in a file of its own."},
	{NOTE_UNNEEDED,
	 "schedulerSupport:true,advisorySupport:true,statisticsBrokerPlugin,prioritizedMessages:"
	 "true,useConsumerPriority:true,persistJMSRedelivered:true,enableAudit:true,"
	 "virtualSelectorCacheBrokerPlugin:false,setOriginalDestination:true,transactedSend:true,"
	 "usePrefetchExtension:true,*essageGroup*Factory*,roundRobinDispatchPolicy",
	 "This is built in and always on."},
	{NOTE_OMITTED, "schedulerSupport",
	 "The scheduler is always on; to have a message delivered at once, send it without the "
	 "AMQ_SCHEDULED_ properties."},
	{NOTE_OMITTED, "advisorySupport",
	 "Advisories are always on, and are made only while a client listens; to limit what a user "
	 "hears, give it grants."},
	{NOTE_OMITTED, "prioritizedMessages",
	 "Messages of higher priority are always delivered first; to keep the order of sending, "
	 "have the producers use one priority."},
	{NOTE_OMITTED, "useConsumerPriority",
	 "A consumer of higher priority is always served first; to have consumers take turns, "
	 "remove consumer.priority from the clients."},
	{NOTE_OMITTED, "persistJMSRedelivered",
	 "After a crash, the messages that were next in line are always flagged as redelivered; "
	 "have consumers take the flag to mean a possible repeat."},
	{NOTE_OMITTED, "enableAudit",
	 "A message that its producer resends is always dropped as a duplicate; send a new message "
	 "for each copy that must arrive."},
	{NOTE_OMITTED, "virtualSelectorCacheBrokerPlugin",
	 "A queue with selector_aware remembers several selectors; to make it forget the old ones, "
	 "turn that attribute off and on again."},
	{NOTE_OMITTED, "setOriginalDestination",
	 "A copy always names the destination that it was sent to as its original one; have "
	 "consumers ignore that if they must not use it."},
	{NOTE_OMITTED, "transactedSend",
	 "A send always makes all of its copies or none; so that a full queue holds up no other, "
	 "set its limit_behavior to remove_oldest."},
	{NOTE_OMITTED, "usePrefetchExtension",
	 "A message that a JMS client reports as delivered no longer counts toward its prefetch; "
	 "to hold one at a time, use a prefetch of 0."},
	{NOTE_OMITTED, "expireMessagesPeriod:false",
	 "A message always expires on time, even if nobody consumes; to keep it, send it without a "
	 "time to live."},
	{NOTE_OMITTED, "schedulePeriodForDestinationPurge:false",
	 "An idle destination that a client created is dropped after destinations.idle_ms; declare "
	 "those that must stay."},
	{NOTE_UNNEEDED, "local:false", "This is built in and always on."},
	{NOTE_OMITTED, "local",
	 "A message that a bridge brings is copied like any other; bridge either the topic or its "
	 "queues, and not both."},
	{NOTE_UNNEEDED, "percentOfJvmHeap",
	 "Penstock keeps waiting messages on disk, and uses at most half of the machine's memory; "
	 "limits.memory_bytes sets another bound."},
	{NOTE_UNNEEDED, "tempUsage,storeUsageHighWaterMark:100",
	 "All that is stored counts toward limits.disk_bytes, and limits.disk_free_bytes keeps "
	 "room on the disk."},
	{NOTE_OMITTED, "jobSchedulerUsage,percentLimit,storeUsageHighWaterMark",
	 "All that is stored counts toward limits.disk_bytes, and limits.disk_free_bytes keeps "
	 "room on the disk."},
	{NOTE_OMITTED, "memoryLimit,producerFlowControl,sendFailIfNoSpace*,dropOnResourceLimit",
	 "A backlog goes to disk, so no destination has a limit on memory; to bound one, set "
	 "max_messages or max_bytes, and limit_behavior for what happens then."},
	{NOTE_UNNEEDED,
	 "pending*Policy,*Cursor,cursorMemoryHighWaterMark,*PageSize,useCache,optimize*,"
	 "doOptimzeMessageStorage,lazyDispatch,reduceMemoryFootprint,expireMessagesPeriod,"
	 "*Audit*,*ToAudit,concurrentSend,useSharedBuffer,minimumMessageSize,"
	 "blockedProducerWarningInterval,schedulePeriodFor*,"
	 "maxPurgedDestinationsPerSweep,cacheTempDestinations",
	 "This tunes ActiveMQ's internals, and Penstock needs no counterpart."},
	{NOTE_OMITTED, "*Prefetch",
	 "Each client chooses its own prefetch; set it in the client's URL, or in a connection "
	 "factory."},
	{NOTE_OMITTED, "strictOrderDispatch*,*BeforeDispatchStarts,*DispatchPolicy",
	 "Dispatch starts at once, and consumers take turns; to keep order, set "
	 "max_active_consumers to 1, or ordered on a queue."},
	{NOTE_OMITTED, "abortSlow*ConsumerStrategy",
	 "To close slow consumers, set ack_timeout_ms, or non_durable_stall_ms on a topic."},
	{NOTE_OMITTED,
	 "advisoryFor*,advisoryWhenFull,sendAdvisoryIfNoConsumers,includeBodyForAdvisory",
	 "Advisories cover only connections, destinations, consumers, producers, expiry and dead "
	 "letters; for the rest, watch /metrics."},
	{NOTE_OMITTED, "alwaysRetroactive,queryBasedSubscriptionRecoveryPolicy",
	 "Only a consumer that asks to be retroactive gets a topic's history, which "
	 "history_messages bounds; set consumer.retroactive in the clients."},
	{NOTE_OMITTED, "uniquePropertyMessageEvictionStrategy",
	 "To keep only the latest message for each value of a property, set last_value_key."},
	{NOTE_UNNEEDED,
	 "queuePrefix,queueSuffix,topicPrefix,topicSuffix,useQueueFor*,"
	 "pendingMessageLimitStrategy,subscriptionRecoveryPolicy,messageEvictionStrategy,"
	 "allConsumersExclusiveByDefault,anonymousUser,anonymousGroup",
	 "This has no effect on what the element around it is converted to."},
	{NOTE_OMITTED, "expiration",
	 "Dead letters do not expire; purge the dead-letter queue from time to time."},
	{NOTE_OMITTED, "destinationPerDurableSubscriber",
	 "A topic has one dead-letter queue, and each dead letter names its subscription; filter "
	 "them by origin."},
	{NOTE_OMITTED, "discardingDLQBrokerPlugin",
	 "Dead letters are kept; to discard them, set dead_letter_queue to null in a policy."},
	{NOTE_OMITTED, "useCollisionAvoidance,collisionAvoidancePercent",
	 "Redelivery delays have no random part; set redelivery_multiplier to spread retries out."},
	{NOTE_OMITTED, "mirroredQueue,useMirroredQueues",
	 "Queues are not mirrored by name; on each queue that needs it, set forward_to to a "
	 "topic."},
	{NOTE_OMITTED, "timeStampingBrokerPlugin",
	 "The broker does not change a message's times; have the producers set a time to live."},
	{NOTE_OMITTED,
	 "loggingBrokerPlugin,traceBrokerPathPlugin,*TraceBrokerPlugin,*DotFilePlugin",
	 "Messages are not logged; the console shows connections and messages, and log.level sets "
	 "how much else is logged."},
	{NOTE_OMITTED, "runtimeConfigurationPlugin",
	 "No file is watched; apply the definitions again after a change."},
	{NOTE_OMITTED, "jaasAuthenticationPlugin,jaasDualAuthenticationPlugin",
	 "JAAS is not run; give users.properties and groups.properties with this file, or set "
	 "auth.source to ldap or pam."},
	{NOTE_OMITTED, "jaasCertificateAuthenticationPlugin",
	 "Set tls.client_ca, and create a user for the common name of each client's certificate."},
	{NOTE_OMITTED, "authorizationPlugin,*uthorizationMap,map",
	 "These rights could not be read, so they give no grant; add the grants to the users by "
	 "hand."},
	{NOTE_CHANGED, "tempDestinationAuthorizationEntry",
	 "Temporary destinations need no grant: only their owner consumes from them, and every "
	 "user that may send can reply to them."},
	{NOTE_OMITTED, "populateJMSXUserID,useAuthenticatedPrincipalForJMSXUserID",
	 "A message has JMSXUserID only if its producer sets it, and the broker then fills in the "
	 "login; set it in the producers."},
	{NOTE_OMITTED, "offlineDurableSubscriber*",
	 "A durable subscription stays until it is deleted; bound its backlog with max_messages on "
	 "the topic."},
};

static const struct advice *find_advice(const char *name, struct slice qualifier)
{
	for (size_t i = 0; i < COUNT_OF(advice_table); i++) {
		struct slice globs = slice_of(advice_table[i].names);

		for (struct slice glob, wanted; slice_next_part(&globs, ',', &glob);)
			if ((!slice_cut(glob, ':', &glob, &wanted) ||
			     slice_fits(qualifier, wanted)) &&
			    slice_fits(slice_of(name), glob))
				return &advice_table[i];
	}
	return NULL;
}

/* Looks `name` up with the value as its qualifier. A value that cannot be resolved is empty. */
static const struct advice *advice_by_value(struct conversion *conversion, const char *name,
					    const char *value)
{
	struct buffer text = {0};
	struct status unused;
	bool truth;

	if (!placeholders_resolve(&conversion->placeholders, slice_of(value), &text, &unused))
		text.length = 0;

	struct slice qualifier = slice_trim(buffer_slice(&text));

	if (quantity_read_bool(qualifier, &truth))
		qualifier = slice_of(truth ? "true" : "false");

	const struct advice *advice = find_advice(name, qualifier);

	buffer_free(&text);
	return advice;
}

static const struct advice *advice_for(struct conversion *conversion,
				       const struct xml_element *element)
{
	/* The elements that a flag qualifies. Each flag is off by default. */
	static const struct {
		const char *element;
		const char *flag;
	} flags[] = {
		{"managementContext", "createConnector"},
		{"virtualSelectorCacheBrokerPlugin", "singleSelectorPerDestination"},
	};
	const struct xml_attribute *qualifier;

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		if (!xml_is(element, flags[i].element))
			continue;
		qualifier = xml_find_attribute(element, flags[i].flag);
		return advice_by_value(conversion, element->name,
				       qualifier ? qualifier->value : "false");
	}
	qualifier = xml_find_attribute(element, xml_is(element, "import") ? "resource" : "class");
	return find_advice(element->name, slice_of(qualifier ? qualifier->value : NULL));
}

static void report(struct conversion *conversion, struct xml_place place,
		   const struct advice *advice)
{
	if (advice)
		conversion_note(conversion, advice->kind, place, "%s", advice->sentence);
	else
		conversion_note(
			conversion, NOTE_OMITTED, place,
			"The converter knows no counterpart of this; check whether clients rely "
			"on it, and look for a setting or an attribute that does the same.");
}

/* An element such as <persistenceAdapter> only holds others, which say what it is for. */
static bool is_wrapper(struct conversion *conversion, const struct xml_element *element,
		       const struct advice *advice)
{
	const struct xml_element *child = element->first_child;

	if (!child || element->attributes.count)
		return false;

	const struct advice *inner = advice_for(conversion, child);

	return inner && (!advice || advice == inner || xml_is(child, element->name));
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
void leftovers_report(struct conversion *conversion, struct xml_element *root)
{
	const struct advice *advice = root->is_taken ? NULL : advice_for(conversion, root);

	if (!root->is_taken && !is_wrapper(conversion, root, advice)) {
		report(conversion, AT(root, NULL), advice);
		return;
	}
	array_each(attribute, &root->attributes)
		if (!attribute->is_taken && conversion->notes.count <= MAX_NOTES)
			report(conversion, AT(root, attribute->name),
			       advice_by_value(conversion, attribute->name, attribute->value));
	xml_each(child, root)
		leftovers_report(conversion, child);
}
