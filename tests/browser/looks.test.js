/**
 * Every page in both themes and both languages, and at a phone's width, checked by axe.
 * PENSTOCK_SCREENSHOTS names a folder for pictures.
 */

import assert from "node:assert/strict";
import { JAPANESE_TEXT } from "../../webui/src/words/ja_text.js";
import {
	accessibilityFaults,
	chooseFile,
	consoleTest,
	logIn,
	PASSWORD,
	press,
	sees,
} from "./support.js";

const FOLDER = process.env.PENSTOCK_SCREENSHOTS;
const PHONE = { width: 390, height: 800 };
const SOME = "Only on some destinations";
const settings = ["listen.messaging_tls=127.0.0.1:0", "listen.https=127.0.0.1:0"];

async function furnish(broker) {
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
	await broker.python("interop.undecided", broker.port, "ledger");
	broker.consumer("payments");
	return id;
}

/** Each is a name, a path, and text that shows once the page is whole. */
function pagesOf(id) {
	return [
		["overview", "", "payments"],
		["destinations", "destinations", "orders.east"],
		["dead-letters", "dead-letters", "SKU-012"],
		["find", "find?id=order-7001", "reminders"],
		["jobs", "jobs", "Renamed"],
		["connections", "connections", "payments"],
		["transactions", "transactions", "ledger"],
		["audit", "audit", "The mail server is down"],
		["users", "users", "a-shop"],
		["tokens", "tokens", "Price feed"],
		["certificates", "certificates", "CN=Penstock authority"],
		["policies", "policies", "max_redeliveries = 3"],
		["factories", "factories", "failover:"],
		["bridges", "bridges", "check user and password"],
		["nodes", "nodes", "broker-1"],
		["settings", "settings", "listen.http"],
		["api", "api", "/healthz"],
		["topic", "topics/stock", "reports"],
		["subscription", "topics/stock/subscriptions/reports", "change < 0"],
		["message", `queues/DLQ/messages/${id}`, "application/json"],
		["job", "queues/incoming?job=1", "reminders"],
		["missing", "queues/missing", "There is no"],
		["selector", "queues/orders?selector=region+%3D%3D+1+AND", "position"],
		["traffic", "queues/orders?tab=traffic&span=minutes", /^\s*1,240$/],
		["consumers", "queues/payments?tab=consumers", "stomp"],
		["attributes", "queues/orders.east?tab=attributes", "orders.>"],
		["queue", "queues/orders", "Acme Tools"],
	];
}

/** Each is a name, a path, a button, and what to do in its dialog. */
function dialogsOf(id, say) {
	const move = async (dialog) => {
		await dialog.getByLabel(say("Target"), { exact: true }).fill("orders.east");
		await dialog.getByLabel(say("Selector")).fill("region = 'east'");
		await sees(dialog, "826");
	};
	const definitions = JSON.stringify({
		destinations: [{ name: "orders", max_messages: 9000 }, { name: "refunds" }],
	});
	return [
		["create", "destinations", "New destination"],
		["send", "queues/orders", "Send a message…"],
		["pause", "queues/orders", "Pause…"],
		["move", "queues/orders", "Move…", move],
		["priority", "queues/orders", "Change priority…", (dialog) => sees(dialog, "1,240")],
		["export", "queues/orders", "Export…", (dialog) => sees(dialog, "1,240")],
		["purge", "queues/orders", "Delete…", (dialog) => dialog.locator("summary").last().click()],
		[
			"import",
			"queues/orders",
			"Import…",
			(dialog) => chooseFile(dialog, "oops").then(() => sees(dialog, "Line 1")),
		],
		["edit", `queues/DLQ/messages/${id}`, "Edit and resend…"],
		["user", "users", "New user", (dialog) => dialog.getByLabel(say(SOME)).check()],
		["token", "tokens", "New token"],
		["bridge", "bridges", "New bridge"],
		["password", "tokens", "My password…"],
		["reload", "certificates", "Reload…"],
		["backup", "settings", "Back up…"],
		["undo", "jobs", "Undo…"],
		["commit", "transactions", "Commit"],
		[
			"attribute",
			"queues/orders?tab=attributes",
			"Change…",
			(dialog) => dialog.locator("small").nth(1).waitFor(),
		],
		[
			"apply",
			"settings",
			"Apply a file…",
			(dialog) => chooseFile(dialog, definitions).then(() => sees(dialog, "refunds")),
		],
	];
}

// Each language meets each theme and each width, and each theme each width.
for (const [locale, colorScheme, viewport] of [
	["en", "light"],
	["ja", "dark"],
	["en", "dark", PHONE],
	["ja", "light", PHONE],
]) {
	const variant = [locale, colorScheme, ...(viewport ? ["phone"] : [])].join("-");
	const say = (text) => (locale === "ja" ? JAPANESE_TEXT[text] : text);

	consoleTest(
		`every page passes axe and fits: ${variant}`,
		async ({ broker, page, visit, dialog }) => {
			const look = async (name) => {
				if (FOLDER) await page.screenshot({ path: `${FOLDER}/${name}-${variant}.png` });
				assert.deepEqual(await accessibilityFaults(page), [], name);
				assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name);
			};

			await page.goto(broker.url);
			await sees(page, say("Password"));
			await look("login");
			await logIn(page);
			await sees(page, say("No destinations yet"));
			await page.mouse.move(0, 0);
			await look("empty");

			const id = await furnish(broker);
			for (const [name, path, text] of pagesOf(id)) {
				await visit(path);
				await sees(page, text);
				await look(name);
			}
			for (const [name, path, button, fill] of dialogsOf(id, say)) {
				await visit(path);
				await press(page, button === "Commit" ? `${say(button)}…` : say(button));
				await fill?.(dialog);
				await look(name);
				await press(dialog, say("Cancel"));
			}
		},
		{ locale, colorScheme, settings, ...(viewport && { viewport }) },
	);
}
