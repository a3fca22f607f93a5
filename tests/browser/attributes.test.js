/** The dialog that edits attributes sends what was changed, and nothing else. */

import assert from "node:assert/strict";
import { consoleTest, field, press, saved, sees } from "./support.js";

consoleTest("only changed attributes are sent", async ({ broker, page, visit, dialog }) => {
	const kept = { queue: "east", selector: "side = 'a\n  b'" };
	await broker.rest("PUT", "topics/news", { forward_to: [kept], max_messages: 5, max_bytes: 9 });
	await visit("topics/news?tab=attributes");
	await press(page, "Change…");
	await field(dialog, "max_consumers").fill("3");
	await field(dialog, "max_consumers").fill("");
	assert.ok(await dialog.getByRole("button", { name: "Save" }).isDisabled());

	// The delay may not exceed its maximum, so both must change in one request.
	await field(dialog, "redelivery_delay_ms").fill("7200000");
	await field(dialog, "redelivery_max_delay_ms").fill("7200000");
	const forwards = field(dialog, "forward_to");
	await forwards.fill(`${await forwards.inputValue()}\nwest`);
	await field(dialog, "Inherit max_bytes").check();
	await field(dialog, "Inherit max_redeliveries").uncheck();
	await broker.rest("PATCH", "topics/news", { max_messages: 6 });

	assert.deepEqual(await saved(page), {
		forward_to: [kept, { queue: "west", selector: null }],
		max_redeliveries: "6",
		redelivery_delay_ms: "7200000",
		redelivery_max_delay_ms: "7200000",
		inherit: ["max_bytes"],
	});
	assert.equal((await broker.rest("GET", "topics/news")).attributes.max_messages, 6);

	const url = `amqp://127.0.0.1:${broker.port}`;
	await broker.rest("PUT", "bridges/b", { url, remote: "a", local: "b", password: "secret" });
	await visit("bridges");
	const edit = () => page.getByRole("button", { name: /^Edit…/ }).click();
	await edit();
	await field(dialog, "window").fill("7");
	assert.deepEqual(await saved(page), { window: "7" });

	await edit();
	await field(dialog, "url").fill(url.replace("amqp", "stomp"));
	await press(dialog, "Save");
	await sees(dialog, /give password again/);
	await field(dialog, "password").fill("null");
	await press(dialog, "Save");
	await sees(dialog, "would take this password for none");
	await field(dialog, "password").fill(" new secret ");
	assert.doesNotMatch(await dialog.textContent(), /new secret/);
	assert.equal((await saved(page)).password, " new secret ");

	await edit();
	await field(dialog, "Use no password").check();
	assert.deepEqual(await saved(page), { password: null });
});
