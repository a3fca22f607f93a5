import { ADMIN_MESSAGES } from "./ja_messages_admin.js";
import { BACKUP_MESSAGES } from "./ja_messages_backups.js";
import { ALERT_MESSAGES } from "./ja_messages_alerts.js";
import { BROKER_MESSAGES } from "./ja_messages_broker.js";
import { CONVERT_MESSAGES } from "./ja_messages_convert.js";
import { HISTORY_MESSAGES } from "./ja_messages_history.js";
import { LINK_MESSAGES } from "./ja_messages_links.js";
import { MQTT_MESSAGES } from "./ja_messages_mqtt.js";
import { REQUEST_MESSAGES } from "./ja_messages_requests.js";
import { ROUTING_MESSAGES } from "./ja_messages_routing.js";
import { SIGN_ON_MESSAGES } from "./ja_messages_sign_on.js";

/**
 * The broker's refusals, warnings and causes in Japanese, by their templates; see lib/templates.js.
 * @type {Record<string, string>}
 */
export const JAPANESE_MESSAGES = {
	...ADMIN_MESSAGES,
	...BACKUP_MESSAGES,
	...ALERT_MESSAGES,
	...SIGN_ON_MESSAGES,
	...BROKER_MESSAGES,
	...CONVERT_MESSAGES,
	...HISTORY_MESSAGES,
	...LINK_MESSAGES,
	...MQTT_MESSAGES,
	...REQUEST_MESSAGES,
	...ROUTING_MESSAGES,
};
