#include "admin/convert/leftovers.h"

struct advice {
	enum note_kind kind;
	/*
	 * Globs for the names of elements and attributes, with commas between. NAME:GLOB is for an
	 * element whose `class` or `resource` matches.
	 */
	const char *names;
	const char *sentence;
};

/* The first row that matches applies. */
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
	{NOTE_UNNEEDED, "useJmx,managementContext,enableStatistics,advanced*StatisticsEnabled",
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
	 "schedulerSupport,advisorySupport,statisticsBrokerPlugin,prioritizedMessages,"
	 "useVirtualTopics,useConsumerPriority,persistJMSRedelivered,enableAudit,"
	 "virtualSelectorCacheBrokerPlugin,setOriginalDestination,transactedSend,"
	 "*essageGroup*Factory*,roundRobinDispatchPolicy",
	 "This is built in and always on."},
	{NOTE_UNNEEDED, "percentOfJvmHeap",
	 "Penstock keeps waiting messages on disk, and uses at most half of the machine's memory; "
	 "limits.memory_bytes sets another bound."},
	{NOTE_UNNEEDED, "tempUsage,jobSchedulerUsage,percentLimit,storeUsageHighWaterMark",
	 "All that is stored counts toward limits.disk_bytes, and limits.disk_free_bytes keeps "
	 "room on the disk."},
	{NOTE_OMITTED, "memoryLimit,producerFlowControl,sendFailIfNoSpace*,dropOnResourceLimit",
	 "A backlog goes to disk, so no destination has a limit on memory; to bound one, set "
	 "max_messages or max_bytes, and limit_behavior for what happens then."},
	{NOTE_UNNEEDED,
	 "pending*Policy,*Cursor,cursorMemoryHighWaterMark,*PageSize,useCache,optimize*,"
	 "doOptimzeMessageStorage,lazyDispatch,reduceMemoryFootprint,expireMessagesPeriod,"
	 "*Audit*,*ToAudit,concurrentSend,useSharedBuffer,minimumMessageSize,"
	 "usePrefetchExtension,blockedProducerWarningInterval,schedulePeriodFor*,"
	 "maxPurgedDestinationsPerSweep,cacheTempDestinations,local",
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

/* `qualifier` is the element's class or resource, and is empty for an attribute. */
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

static const struct advice *advice_for(const struct xml_element *element)
{
	const struct xml_attribute *qualifier =
		xml_find_attribute(element, xml_is(element, "import") ? "resource" : "class");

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
static bool is_wrapper(const struct xml_element *element, const struct advice *advice)
{
	return element->first_child && !element->attributes.count &&
	       (!advice || advice == advice_for(element->first_child)) &&
	       (advice || advice_for(element->first_child));
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
void leftovers_report(struct conversion *conversion, struct xml_element *root)
{
	const struct advice *advice = root->is_taken ? NULL : advice_for(root);

	if (!root->is_taken && !is_wrapper(root, advice)) {
		report(conversion, AT(root, NULL), advice);
		return;
	}
	array_each(attribute, &root->attributes)
		if (!attribute->is_taken && conversion->notes.count <= MAX_NOTES)
			report(conversion, AT(root, attribute->name),
			       find_advice(attribute->name, SLICE("")));
	xml_each(child, root)
		leftovers_report(conversion, child);
}
