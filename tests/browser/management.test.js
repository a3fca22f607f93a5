/** Managing policies, attributes, factories, subscriptions, definitions and transactions. */

import assert from "node:assert/strict";
import {
	chooseFile,
	columnIs,
	confirm,
	consoleTest,
	downloaded,
	field,
	follow,
	press,
	sees,
} from "./support.js";

async function change(page, attribute) {
	await press(page.getByRole("row").filter({ hasText: attribute }), "Change…");
}

consoleTest("a policy is made, overridden and deleted", async ({ broker, page, visit, dialog }) => {
	const limit = async () => (await broker.rest("GET", "queues/a.b")).attributes.max_bytes;
	await broker.rest("PUT", "queues/a.b");
	await visit("policies");
	await press(page, "New policy");
	await dialog.getByLabel("Pattern").fill("a.>");
	await confirm(page, "Create");
	await press(page, "Edit…");
	await field(dialog, "For").selectOption("queue");
	await field(dialog, "max_bytes").fill("2KiB");
	await confirm(page, "Save");
	assert.deepEqual(await broker.rest("GET", "policies/a.>"), {
		pattern: "a.>",
		type: "queue",
		attributes: { max_bytes: 2048 },
	});
	await sees(page, "max_bytes = 2048");

	await visit("queues/a.b");
	await follow(page, "Attributes");
	await sees(page, "Policy a.>");
	await change(page, "max_bytes");
	await field(dialog, "max_bytes").fill("lots");
	await press(dialog, "Save");
	await sees(dialog, /max_bytes must be/);
	await field(dialog, "max_bytes").fill("");
	await confirm(page, "Save");
	assert.equal(await limit(), null);
	await change(page, "max_bytes");
	await field(dialog, "Inherit max_bytes").check();
	await confirm(page, "Save");
	assert.equal(await limit(), 2048);

	await visit("policies");
	await press(page, "Delete…");
	await confirm(page, "Delete");
	await sees(page, "No policies yet");
});

consoleTest("forwards and switches can be set", async ({ broker, page, visit, dialog }) => {
	await broker.rest("PUT", "topics/news");
	await visit("topics/news");
	await follow(page, "Attributes");
	await change(page, "forward_to");
	await field(dialog, "forward_to").fill("<b>all\n\n east where side = 'a WHERE b' ");
	await field(dialog, "dead_letter_evicted").selectOption("true");
	await confirm(page, "Save");

	await sees(page, "<b>all");
	const { attributes } = await broker.rest("GET", "topics/news");
	assert.equal(attributes.dead_letter_evicted, true);
	assert.deepEqual(attributes.forward_to, [
		{ queue: "<b>all", selector: null },
		{ queue: "east", selector: "side = 'a WHERE b'" },
	]);
});

consoleTest("dead letters of one kind are retried", async ({ broker, page, visit, dialog }) => {
	const evicting = { max_messages: 1, limit_behavior: "remove_oldest", dead_letter_evicted: true };
	await broker.rest("PUT", "queues/q", evicting);
	for (const body of ["a", "b"]) await broker.send("q", body);
	await broker.rest("PUT", "queues/q");
	await broker.send("DLQ", "stray");
	await visit("queues/DLQ");
	await press(page, "Retry…");
	await sees(dialog, "Skipped: 1 with no origin to return to");
	await press(dialog, "Cancel");

	await page.getByLabel("Kind").selectOption("evicted");
	await columnIs(page, 4, ["a"]);
	await press(page, "Retry…");
	await sees(dialog, "the kind is evicted");
	await confirm(page, "Retry");

	await sees(page, "Retried 1 message");
	assert.deepEqual(await broker.bodies("q"), ["b", "a"]);
});

consoleTest("a factory is made, changed, fetched and deleted", async ({ page, visit, dialog }) => {
	await visit("factories");
	await press(page, "New factory");
	await dialog.getByLabel("Name").fill("jms/cf");
	await confirm(page, "Create");
	await press(page, "Edit…");
	await field(dialog, "prefetch").fill("5");
	assert.doesNotMatch(await dialog.innerText(), /policy|inherit/i);
	await confirm(page, "Save");
	await sees(page, "prefetchPolicy.all=5");

	await press(page, "New factory");
	await dialog.getByLabel("Name").fill("jms/cf");
	await press(dialog, "Create");
	await sees(dialog, "That exists already");
	await press(dialog, "Cancel");
	assert.match(`${await downloaded(page, () => follow(page, "jndi.properties"))}`, /all=5/);
	await press(page, "Delete…");
	await confirm(page, "Delete");
	await sees(page, "No factories yet");
});

consoleTest(
	"subscriptions and topics are made and deleted",
	async ({ broker, page, visit, dialog }) => {
		await broker.rest("PUT", "topics/news");
		await visit("topics/news");
		await press(page, "New subscription");
		await dialog.getByLabel("Id", { exact: true }).fill("app:mine");
		await confirm(page, "Create");
		await broker.rest("POST", "topics/news/messages", { body: "a" });
		await follow(page, "app:mine");
		await press(page, "Delete subscription…");
		await sees(dialog, "It holds 1 message");
		await confirm(page, "Delete");
		await sees(page, "No subscriptions");
		await press(page, "Delete topic…");
		await confirm(page, "Delete");
		await sees(page, "No destinations yet");
	},
);

consoleTest(
	"the log level changes, and the audit trail says why",
	async ({ page, visit, dialog }) => {
		await visit("settings");
		await press(page, "Change the level…");
		await dialog.getByLabel("Value").selectOption("warning");
		await dialog.getByLabel("Reason").fill("<b>ticket 7");
		await confirm(page, "Save");
		await sees(page.getByLabel("Broker"), "warning");

		await visit("audit?q=TICKET");
		await columnIs(page, 4, ["The broker was configured: log.level = warning"]);
		await columnIs(page, 5, ["<b>ticket 7"]);
		await page.getByLabel("Action").selectOption("pause");
		await sees(page, "Nothing matches");
	},
);

consoleTest(
	"definitions are exported, compared and applied",
	async ({ broker, page, visit, dialog }) => {
		await broker.rest("PUT", "queues/q", { max_messages: 5 });
		await visit("settings");
		await press(page, "Export…");
		const file = await downloaded(page, () => confirm(page, "Download"));
		await broker.rest("PATCH", "queues/q", { max_messages: 9 });

		await press(page, "Apply a file…");
		await chooseFile(dialog, file);
		await sees(dialog, "max_messages: 9 → 5");
		assert.equal((await broker.rest("GET", "queues/q")).attributes.max_messages, 9);
		await press(dialog, "Apply");
		await sees(dialog, "Definitions changed: 1");
		assert.equal((await broker.rest("GET", "queues/q")).attributes.max_messages, 5);
	},
);

consoleTest("a transaction is rolled back and forgotten", async ({ broker, page, visit }) => {
	await broker.python("support.prepare_branch", broker.port, "q");
	await visit("transactions");
	await press(page, "Roll back…");
	await press(page.getByRole("dialog"), "Roll back");
	await confirm(page, "Close");
	await press(page, "Forget…");
	await confirm(page, "Forget");
	await sees(page, "No XA branches");
	assert.deepEqual(await broker.bodies("q"), []);
});
