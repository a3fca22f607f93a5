/** The Bridges page, with a bridge from the broker to itself. */

import assert from "node:assert/strict";
import { confirm, consoleTest, follow, PASSWORD, press, saved, sees } from "./support.js";

function toItself(broker, attributes) {
	const login = { url: `amqp://127.0.0.1:${broker.port}`, user: "admin", password: PASSWORD };
	return broker.rest("PUT", "bridges/b", { ...login, ...attributes });
}

consoleTest(
	"a bridge is tested, made, paused and deleted",
	async ({ broker, page, visit, dialog }) => {
		await broker.send("old", "a", "b");
		await visit("bridges");
		await press(page, "New bridge");
		for (const [label, value] of Object.entries({
			Name: "drain",
			URL: `amqp://127.0.0.1:${broker.port}`,
			User: "admin",
			Password: "wrong",
			"Destination there": "old",
			"Destination here": "new",
		})) {
			await dialog.getByLabel(label, { exact: true }).fill(value);
		}
		await dialog.getByLabel("Type here").selectOption("topic");
		await sees(dialog, "The topic new has no subscription");
		await dialog.getByLabel("Type here").selectOption("queue");
		await press(dialog, "Create");
		await sees(dialog, "check user and password");
		assert.deepEqual((await broker.rest("GET", "bridges")).items, []);

		await dialog.getByLabel("Password").fill(PASSWORD);
		assert.ok(!(await dialog.textContent()).includes(PASSWORD));
		await confirm(page, "Create");
		await sees(page, "2 carried");
		assert.deepEqual(await broker.bodies("new"), ["a", "b"]);
		assert.ok(!(await page.content()).includes(PASSWORD));

		await press(page, "Pause");
		await sees(page, "Paused");
		await press(page, "Resume");
		await sees(page, "Connected");
		await press(page, "Delete…");
		await confirm(page, "Delete");
		await sees(page, "No bridges yet");
	},
);

consoleTest(
	"a bridge is edited in one form, and names the subscription that it leaves",
	async ({ broker, page, visit, dialog }) => {
		const password = " two spaces ";
		await broker.rest("PUT", "users/relay", { role: "app", password });
		await toItself(broker, { remote: "news", remote_type: "topic", local: "in" });
		const { client_id: clientId } = (await broker.rest("GET", "bridges/b")).remote_subscription;
		await visit("bridges");

		await press(page, "Edit…");
		await dialog.getByLabel("window").fill("7");
		assert.deepEqual(await saved(page), { window: "7" });
		assert.ok((await broker.rest("POST", "bridges/b/test")).connected);

		const url = `stomp://127.0.0.1:${broker.port}`;
		await press(page, "Edit…");
		await dialog.getByLabel("url", { exact: true }).fill(url);
		await sees(dialog, clientId);
		await dialog.getByLabel("Change it all the same").check();
		await press(dialog, "Save");
		await sees(dialog, "give password again");
		await dialog.getByLabel("user", { exact: true }).fill("relay");
		await dialog.getByLabel("password", { exact: true }).fill(password);
		assert.ok(!(await dialog.textContent()).includes(password.trim()));
		assert.deepEqual(await saved(page), { url, user: "relay", password });
		assert.ok((await broker.rest("POST", "bridges/b/test")).connected);

		await press(page, "Delete…");
		await sees(dialog, "stays on the other broker");
		await sees(dialog, clientId);
		await confirm(page, "Delete");
		await sees(page, "No bridges yet");
	},
);

consoleTest(
	"a full target is named, and a backlog is deleted only as it was shown",
	async ({ broker, page, visit, dialog }) => {
		const publish = (...bodies) =>
			broker.rest(
				"POST",
				"topics/news/messages",
				bodies.map((body) => ({ body })),
			);
		await broker.rest("PUT", "queues/out", { max_messages: 1, max_message_bytes: 5 });
		const source = { local: "news", local_type: "topic" };
		await toItself(broker, { direction: "push", ...source, remote: "out" });
		await publish("much too long", "a", "b", "c");
		await visit("");
		await sees(page, /The target of the bridge b is probably full or paused.* 2 messages waiting/);
		await follow(page, "See the bridge");
		await sees(page, "Target full or paused");
		await sees(page, "1 dead-lettered");

		await press(page, "Delete…");
		await sees(dialog, "holds 2 messages");
		await publish("d");
		await press(dialog, "Delete");
		await sees(dialog, "holds 3 messages");
		await confirm(page, "Delete");
		await sees(page, "No bridges yet");

		await visit("");
		const discards = page.getByRole("region", { name: "Messages discarded since the start" });
		await sees(discards, "Deleted with its destination or subscription");
		assert.equal(await discards.getByRole("definition").first().textContent(), "3");
	},
);
