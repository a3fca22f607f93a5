/** The MQTT page: sessions with their backlogs, and the retained messages of topics. */

import assert from "node:assert/strict";
import {
	columnIs,
	confirm,
	consoleTest,
	follow,
	logInAs,
	PASSWORD,
	press,
	sees,
} from "./support.js";

const rowOf = (page, text) => page.getByRole("row").filter({ hasText: text });
const addDevices = (broker, ...ids) => broker.python("support.mqtt_devices", broker.port, ...ids);
const retainedTopics = async (broker) =>
	(await broker.rest("GET", "mqtt/retained")).items.map((it) => it.mqtt_topic);

consoleTest("an operator looks after devices", async ({ broker, page, visit, dialog, step }) => {
	await visit("mqtt");
	await sees(page, "mosquitto_pub");
	await addDevices(broker, "pump", "valve");

	await step("a session leads to its backlog, whose messages name their topic", async () => {
		await sees(rowOf(page, "commands/pump/#"), "Away");
		await sees(rowOf(page, "plant/pump/status"), "due at");
		await follow(page, "pump");
		await sees(page, "not its own messages");
		await columnIs(page, 4, ["commands.pump.valve", "commands.pump.valve"]);
	});

	await step("a topic names the sessions that get its messages", async () => {
		await visit("topics/commands.valve.valve");
		await follow(page.getByRole("region", { name: /^MQTT sessions/ }), "valve");
		await sees(page, "commands/valve/#");
	});

	await step("a session is ended", async () => {
		await press(page, "End the session…");
		await confirm(page, "End the session");
		await sees(page, "commands/pump/#");
		const { items } = await broker.rest("GET", "destinations?q=Penstock.Session.");
		assert.deepEqual(
			items.filter((it) => it.subscriptions).map((it) => it.name),
			["Penstock.Session.pump"],
		);
	});

	await step("retained messages are counted, deleted and restored", async () => {
		await follow(page, "Retained messages");
		await sees(rowOf(page, "plant.pump.temp"), "21.5");
		await page.getByPlaceholder(/^Topics/).fill("plant/+/temp");
		await press(page, "Delete all that match…");
		await sees(dialog, "2 messages will go to the trash.");
		await confirm(page, "Delete");
		await sees(page, "Nothing matches");
		await press(page, "Undo…");
		await confirm(page, "Restore");
		await sees(page, "plant/valve/temp");
	});

	await step("their queue offers nothing that it refuses", async () => {
		await visit("queues/Penstock.Retained");
		await sees(page, "The broker keeps 2 messages here for new subscribers.");
		await sees(page, "plant.pump.temp");
		assert.equal(await page.getByRole("button", { name: /^(Send a|Import)/ }).count(), 0);
	});
});

consoleTest("a user with grants deletes its own retained message", async ({ broker, page }) => {
	const grants = [{ pattern: "plant.pump.>", rights: ["manage"] }];
	await broker.rest("PUT", "users/olga", { role: "operator", grants, password: PASSWORD });
	await addDevices(broker, "pump", "valve");

	await logInAs(page, broker.url, "olga");
	await follow(page, "MQTT");
	await follow(page, "Retained messages");
	await sees(page, "plant/pump/temp");
	assert.equal(await rowOf(page, "valve").count(), 0);
	await press(rowOf(page, "pump"), "Delete…");
	await confirm(page, "Delete");

	await sees(page, "No topic has a retained message");
	assert.deepEqual(await retainedTopics(broker), ["plant/valve/temp"]);
	await press(page, "Undo…");
	await confirm(page, "Restore");
	await sees(page, "plant/pump/temp");
});
