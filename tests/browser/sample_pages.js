/**
 * The list of every page of the console, and sample data that gives each page something to show.
 */

import assert from "node:assert/strict";
import { PASSWORD } from "./support.js";

export const SETTINGS = ["listen.messaging_tls=127.0.0.1:0", "listen.https=127.0.0.1:0"];
export const PHONE = { width: 360, height: 740 };

/** A long name that offers no line break. */
const WORD = "WarehouseReplenishmentConfirmationsForTheNorthEasternRegion";
const LONG = `com.example.${WORD}`;

async function addLongNames(broker) {
	const message = {
		body: "LongBody".repeat(40),
		correlation_id: WORD,
		properties: { [WORD]: WORD },
	};
	const cause = `java.lang.IllegalStateException: 在庫の引当に失敗しました\n\tat ${LONG}.run(Main.java:1)`;
	const [id] = await broker.deadLetter(LONG, cause, message);
	await broker.send(LONG, message, { ...message, correlation_id: "order-7001" });
	await broker.rest("POST", `queues/${LONG}/copy?wait=9`, { to: "reminders", reason: WORD });
	await broker.rest("PUT", `topics/${LONG}/subscriptions/${WORD}`, { selector: `${WORD} IS NULL` });
	await broker.rest("PUT", `policies/${LONG}`, { dead_letter_queue: `${LONG}.dead` });
	await broker.rest("PUT", `factories/${WORD}`, {});
	const grants = [{ pattern: LONG, rights: ["send"] }];
	await broker.rest("PUT", `users/${WORD}`, { role: "app", grants, password: null });
	await broker.rest("POST", "tokens", { name: WORD, owner: WORD });
	await broker.send(LONG, { body: "a", properties: { AMQ_SCHEDULED_CRON: "30 12 15 6 *" } });
	broker.consumer(LONG, `selector:${WORD} = 'x'\n`);
	return id;
}

/** Adds retained messages, a replay, and two items in the trash. */
async function addHistory(broker) {
	const name = `${LONG}.receipts`;
	await broker.rest("PUT", `queues/${name}`, { retain_ms: 3_600_000 });
	const [retainedId] = await broker.send(
		name,
		{ body: '{"receipt":7001}', correlation_id: "order-7001" },
		"LongBody".repeat(40),
	);
	await broker.consume(`queues/${name}`);
	await broker.job(name, "replay");
	const raised = await broker.job(name, "reprioritize", { priority: 9 });
	await broker.rest("POST", `jobs/${raised.id}/undo?wait=9`, {});
	const { trash: trashId } = await broker.job(name, "purge", { reason: WORD });
	await broker.send("retired", "a");
	await broker.rest("DELETE", "queues/retired?force=true");
	const [deletion] = (await broker.rest("GET", "trash?name=retired")).items;
	return { receipts: `queues/${name}`, retainedId, trashId, deletionId: deletion.id };
}

/** Gives the overview five queues that need attention, and returns the id of a dead letter. */
export async function addStuckQueues(broker) {
	const customers = ["Acme Tools", "Birch & Sons", "Cobalt Foods", "山田商事"];
	const orders = Array.from({ length: 1240 }, (_, n) => {
		const order = { order: 7001 + n, region: n % 3 ? "east" : "west", customer: customers[n % 4] };
		return { body: JSON.stringify(order), properties: { region: order.region } };
	});
	const [id] = await broker.deadLetter("invoices", "Unknown item SKU-012", {
		body: '{"invoice":88,"lines":[{"item":"SKU-012","count":3}]}',
		correlation_id: "order-7001",
		content_type: "application/json",
		properties: { region: "east", attempt: 2 },
	});
	await broker.deadLetter("invoices", "The tax service timed out", "a", "b", "c");
	await broker.send("orders", ...orders);
	await broker.send("payments", "a", "b");
	await broker.send("incoming", { body: "a", correlation_id: "order-7001" });
	await broker.send("payments", {
		body: "reconcile",
		properties: { AMQ_SCHEDULED_PERIOD: 5_400_000, AMQ_SCHEDULED_REPEAT: 12 },
	});
	await broker.rest("PUT", "queues/orders.east");
	await broker.rest("PUT", "queues/reminders");
	await broker.rest("POST", "queues/incoming/move?wait=9", {
		to: "reminders",
		auto_pause: true,
		reason: "Renamed",
	});
	await broker.rest("POST", "queues/reminders/pause", { reason: "The mail server is down" });
	await broker.rest("PUT", "topics/stock/subscriptions/reports", { selector: "change < 0" });
	await broker.rest("PUT", "policies/orders.>", { max_messages: 5000, redelivery_delay_ms: 1000 });
	await broker.rest("PUT", "policies/*", { type: "queue", max_redeliveries: 3 });
	await broker.rest("PUT", "factories/jms%2FOrders", { xa: true });
	const grants = [
		{ pattern: "orders.>", type: "queue", rights: ["send", "consume"] },
		{ pattern: "stock", rights: ["consume"] },
	];
	await broker.rest("PUT", "users/a-shop", { role: "app", grants, password: null });
	await broker.rest("PUT", "groups/shop-team", { role: "app", grants });
	await broker.rest("POST", "tokens", { name: "Prometheus", role: "viewer" });
	await broker.rest("POST", "tokens", { name: "Price feed", owner: "a-shop" });
	const far = { url: `amqp://127.0.0.1:${broker.port}`, user: "admin", remote: "legacy.in" };
	const bridge = { ...far, direction: "pull", local: "orders", password: PASSWORD };
	await broker.rest("PUT", "bridges/from-old", bridge);
	await broker.rest("PUT", "bridges/to-billing", {
		...bridge,
		direction: "push",
		local: "reminders",
		password: "wrong",
		reconnect_delay_ms: 600_000,
		reconnect_max_delay_ms: 600_000,
		user: "billing",
	});
	await broker.rest("PUT", "alerts/on-call", { url: "http://127.0.0.1:1/", pattern: "orders.>" });
	await broker.rest("POST", "alerts/on-call/silence", { duration_ms: 3_600_000 });
	await broker.python("support.prepare_branch", broker.port, "ledger");
	broker.consumer("payments");
	return id;
}

/** Fills the broker with sample data, and returns the ids that `pagesOf` needs. */
export async function addSampleData(broker) {
	const id = await addStuckQueues(broker);
	await broker.python("support.mqtt_devices", broker.port, "pump-7", WORD);
	const backups = { "backup.schedule": "30 2 * * *", "backup.directory": "backups" };
	await broker.rest("PATCH", "settings", backups);
	await broker.rest("POST", "backups");
	return { id, longId: await addLongNames(broker), ...(await addHistory(broker)) };
}

/** Each page is a name, a path, and the texts that are visible once it has loaded. */
export function pagesOf({ id, longId, receipts, retainedId, trashId, deletionId }) {
	return [
		["overview", "", "payments", "to-billing"],
		["destinations", "destinations", "orders.east"],
		["dead-letters", "dead-letters", "SKU-012"],
		["find", "find?id=order-7001", "reminders", /Open the message|メッセージを開く/],
		["not-found", "find?id=order-7002", /reaches back|さかのぼれます/],
		["trash", "trash", "retired"],
		["trash-item", `trash/${trashId}`, "LongBody"],
		["deleted", `destinations?deleted=retired&trash=${deletionId}`, "retired", "orders.east"],
		["schedules", "schedules", "payments", "30 12 15 6 *"],
		["jobs", "jobs?job=1", "Renamed", /Dismiss|閉じる/],
		["connections", "connections", "payments"],
		["mqtt-sessions", "mqtt", "commands/pump-7/#"],
		["mqtt-retained", "mqtt?tab=retained-by-topic", "plant/pump-7/temp"],
		["mqtt-backlog", "topics/Penstock.Session.pump-7/subscriptions/pump-7", "firmware/+", "close"],
		["mqtt-topic", "topics/commands.pump-7.valve", /^pump-7$/],
		["retained-queue", "queues/Penstock.Retained", "plant.pump-7.temp"],
		["transactions", "transactions", "ledger"],
		["audit", "audit", "The mail server is down"],
		["users", "users", "a-shop"],
		["groups", "groups", "shop-team"],
		["tokens", "tokens", "Price feed"],
		["certificates", "certificates", "CN=Penstock authority"],
		["backups", "backups", "30 2 * * *", /penstock-.*\.backup/],
		["policies", "policies", "max_redeliveries = 3"],
		["factories", "factories", "failover:"],
		["bridges", "bridges", /check user and password|user と password/],
		["alerts", "alerts", "on-call"],
		["nodes", "nodes", "broker-1"],
		["settings", "settings", "listen.http"],
		["api", "api", "/healthz"],
		["topic", "topics/stock", "reports"],
		["subscription", "topics/stock/subscriptions/reports", "change < 0"],
		["message", `queues/DLQ/messages/${id}`, "application/json"],
		["job", "queues/incoming?job=1", "reminders"],
		["missing", "queues/missing", '"missing"'],
		["selector", "queues/orders?selector=region+%3D%3D+1+AND", /position|文字目/],
		["traffic", "queues/orders?tab=traffic&span=minutes", /^\s*1,240$/],
		["durations", `${receipts}?tab=traffic&span=minutes`, /Longest \d|最長 \d/],
		["departures", `${receipts}?tab=departures`, "127.0.0.1"],
		["retained", `${receipts}?tab=retained`, "LongBody"],
		["retained-message", `${receipts}/retained/${retainedId}`, '"receipt": 7001'],
		["no-retention", "queues/orders?tab=retained", "retain_ms"],
		["consumers", "queues/payments?tab=consumers", "stomp"],
		["attributes", "queues/orders.east?tab=attributes", "orders.>"],
		["queue", "queues/orders", "Acme Tools"],
		["causes", "queues/DLQ?tab=dead-letters", "SKU-012"],
		["unknown", "nowhere", /leads nowhere|このアドレス/],
		["long-queue", `queues/${LONG}`, "LongBody"],
		["long-message", `queues/DLQ/messages/${longId}`, "LongBody"],
		["long-topic", `topics/${LONG}`, new RegExp(`^\\s*${WORD}`)],
	];
}

/** Fails if a link in the sidebar or the tabs leads to a page that is not in `pages`. */
export async function assertListed(page, pages) {
	const kindOf = (path) => {
		const [, section, tab] = /^([^/?]*\/?)(?:.*[?&]tab=([^&]*))?/.exec(path);
		return tab ?? section;
	};
	const listed = pages.map(([, path]) => kindOf(path));
	const links = await page
		.locator(".sidebar a, .tabs a")
		.evaluateAll((all) => all.map((link) => link.hash.slice(2)));
	const missing = links.filter((path) => !listed.includes(kindOf(path)));
	assert.deepEqual(missing, [], "add these to pagesOf()");
}

/** Lists the elements that scroll or are clipped horizontally. An ellipsis is allowed. */
export function overflowFaults(page) {
	return page.evaluate(() => {
		const hidesSome = (element) => {
			const { overflowX, textOverflow, clipPath } = getComputedStyle(element);
			const clips = overflowX !== "visible" || element === document.documentElement;
			const meant = textOverflow === "ellipsis" || clipPath !== "none";
			return clips && !meant && element.scrollWidth > element.clientWidth + 1;
		};
		return [...document.querySelectorAll(":not(input, select, [aria-hidden])")]
			.filter(hidesSome)
			.map((it) => `too wide: ${it.localName}.${it.className} "${it.textContent.slice(0, 60)}"`);
	});
}
