#include "cluster/membership/membership.h"

#include "cluster/membership/node_info.h"

static void swap_leases(struct membership *membership, struct lease_poll *poll)
{
	__typeof__(membership->leases) previous = membership->leases;

	membership->leases.items = poll->leases.items;
	membership->leases.count = poll->leases.count;
	poll->leases.items = previous.items;
	poll->leases.count = previous.count;
}

void membership_free(struct membership *membership)
{
	struct lease_poll last = {0};

	swap_leases(membership, &last);
	lease_poll_clear(&last);
	buffer_free(&membership->plain_addresses);
	buffer_free(&membership->secure_addresses);
}

bool membership_update(struct membership *membership, struct lease_poll *poll, bool restart_watches)
{
	bool has_new_epoch = false;

	array_each(lease, &poll->leases) {
		const struct lease_row *known = membership_lease(membership, lease->node_index);
		struct lease_watch *watch = &membership->watches[lease->node_index];

		if (known && (known->epoch != lease->epoch || known->live != lease->live))
			log_event(membership->local->log, lease->live ? LOG_INFO : LOG_WARNING,
				  "Node \"%s\" is %s.", lease->name, lease->live ? "back" : "down");
		has_new_epoch |= watch->epoch != lease->epoch;
		if (restart_watches || watch->epoch != lease->epoch ||
		    watch->renewals != lease->renewals)
			watch->renewal_seen_ms = local_node_now_ms(membership->local);
		watch->epoch = lease->epoch;
		watch->renewals = lease->renewals;
	}
	swap_leases(membership, poll);
	return has_new_epoch;
}

static void add_address(struct buffer *list, struct slice address)
{
	if (address.length)
		buffer_printf(list, "%s%.*s", list->length ? "," : "", SLICE_ARGS(address));
}

/* A node that is down is listed too, since it may be back at a time when the others are not. */
bool membership_update_addresses(struct membership *membership)
{
	struct buffer plain = {0};
	struct buffer secure = {0};

	array_each(lease, &membership->leases) {
		struct node_info info = node_info_decode(blob_slice(lease->node_info));

		add_address(&plain, info.messaging);
		add_address(&secure, info.messaging_tls);
	}

	bool changed =
		!slice_equal(buffer_slice(&plain), buffer_slice(&membership->plain_addresses)) ||
		!slice_equal(buffer_slice(&secure), buffer_slice(&membership->secure_addresses));

	buffer_free(&membership->plain_addresses);
	buffer_free(&membership->secure_addresses);
	membership->plain_addresses = plain;
	membership->secure_addresses = secure;
	return changed;
}

const struct lease_row *membership_lease(const struct membership *membership, unsigned node_index)
{
	array_each(lease, &membership->leases)
		if (lease->node_index == node_index)
			return lease;
	return NULL;
}

/* Epochs are issued in order, so an unlisted epoch below a listed one must have ended. */
bool membership_has_ended(const struct membership *membership, uint64_t epoch)
{
	bool has_later = false;

	array_each(lease, &membership->leases) {
		if (lease->epoch == epoch)
			return !lease->live;
		has_later |= lease->epoch > epoch;
	}
	return has_later;
}

slot_set membership_own_slots(const struct membership *membership)
{
	const struct lease_row *own =
		membership_lease(membership, local_node_index(membership->local));

	return own ? own->slots : 0;
}
