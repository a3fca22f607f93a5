/** Applying ActiveMQ's configuration in the dialog for definitions. */

import assert from "node:assert/strict";
import { accessibilityFaults, consoleTest, press, sees } from "./support.js";

const XML = `<broker useJmx="false">
	<destinations><queue physicalName="\${queue}"/></destinations>
	<networkConnectors><networkConnector name="&lt;b&gt;east"/></networkConnectors>
	<transportConnectors><transportConnector uri="tcp://0.0.0.0:61616"/></transportConnectors>
	<plugins>
		<simpleAuthenticationPlugin><users>
			<authenticationUser username="shop" password="long enough" groups="g"/>
			<authenticationUser username="admin" password="long enough" groups="g"/>
		</users></simpleAuthenticationPlugin>
		<authorizationPlugin><map><authorizationMap><authorizationEntries>
			<authorizationEntry queue="orders.>" write="g"/>
		</authorizationEntries></authorizationMap></map></authorizationPlugin>
	</plugins>
</broker>`;

function choose(field, name, buffer) {
	return field.setInputFiles({ name, mimeType: "text/plain", buffer });
}

consoleTest("an activemq.xml is converted, reported and applied", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const file = dialog.getByLabel("File", { exact: true });
	await visit("settings");
	await press(page, "Apply a file…");

	await choose(file, "activemq.xml", Buffer.from("<broker>"));
	await sees(dialog, "not well-formed XML at line 1");
	await choose(file, "activemq.xml", Buffer.from(`\ufeff${XML}`, "utf16le"));
	await sees(dialog, 'The placeholder "queue" has no value');
	await sees(dialog, '<networkConnector name="<b>east">');
	await sees(dialog, "listen.messaging = 0.0.0.0:61616");
	await sees(dialog, "Definitions to change: 1.");
	await choose(dialog.getByLabel("Property files"), "a.properties", Buffer.from("queue=orders"));
	await sees(dialog, "Definitions to change: 2.");
	await sees(dialog, "Queue orders.> (Send)");
	assert.doesNotMatch(await dialog.textContent(), /long enough/);
	assert.deepEqual(await accessibilityFaults(page), []);
	await press(dialog, "Apply");

	await sees(dialog, "Definitions changed: 2.");
	assert.equal((await broker.rest("GET", "users/shop")).has_password, true);
	assert.equal((await broker.rest("GET", "queues/orders")).depth, 0);
});

consoleTest(
	"the report of a conversion is in Japanese",
	async ({ page, visit, dialog }) => {
		await visit("settings");
		await press(page, "ファイルを適用…");

		await choose(dialog.locator("[type=file]"), "activemq.xml", Buffer.from(XML));

		await sees(dialog, 'プレースホルダー "queue" に値がありません');
		await sees(dialog, "ブローカーのネットワークには参加しません");
		await sees(dialog, 'ユーザー "admin" は除外されます。その名前は');
	},
	{ locale: "ja" },
);
