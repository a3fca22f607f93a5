/** The MQTT page: the sessions of MQTT clients, and the retained messages of topics. */

import { Heading, Tabs } from "../components/layout.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { may } from "../lib/rights.js";
import { TopicsRetainedList } from "./mqtt_retained.js";
import { MqttSessionList } from "./mqtt_sessions.js";

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function MqttPage(props) {
	/** @type {[string, string, Function, string][]} */
	const allTabs = [
		["sessions", t("Sessions"), MqttSessionList, "observe"],
		["retained-by-topic", t("Retained messages"), TopicsRetainedList, "browse"],
	];
	const tabs = allTabs.filter(([, , , need]) => may(need));
	const [current, , content] = tabs.find(([tab]) => tab === props.query.tab) ?? tabs[0];
	return html`
		<${Heading} title="MQTT" />
		<${Tabs} tabs=${tabs} current=${current} />
		<${content} ...${props} />
	`;
}
