/** Tells the queues that outlast their clients, which alone have a trash and retention. */

/**
 * @param {DestinationStatus} status
 * @returns {boolean} false for a temporary destination and a non-durable subscription
 */
export function isDurable({ temporary, durable }) {
	return !temporary && durable !== false;
}
