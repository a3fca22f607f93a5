/**
 * The broker's sentences on bridges, nodes and the store in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const LINK_MESSAGES = {
	"reconnect_delay_ms is above reconnect_max_delay_ms; lower the one or raise the other.":
		"reconnect_delay_ms が reconnect_max_delay_ms を超えています。前者を下げるか、後者を上げてください。",
	"The other broker {1}: {2}": "相手のブローカーが{+1}: {+2}",
	"The other broker does not apply the selector; remove it.":
		"相手のブローカーはセレクターを適用しません。セレクターを外してください。",
	"A message there has more than {1} bytes; raise limits.message_bytes, or remove it.":
		"相手側に {1} バイトを超えるメッセージがあります。limits.message_bytes を上げるか、そのメッセージを取り除いてください。",
	"The other broker gave a message back without a reason.":
		"相手のブローカーが、理由を示さずにメッセージを返しました。",
	"closed the connection": "接続を切断しました",
	"ended the session": "セッションを終了しました",
	"The other broker attached a link that was not asked for.":
		"相手のブローカーが、要求していないリンクを接続しました。",
	"closed the link": "リンクを閉じました",
	"The other broker sent a message without a source.":
		"相手のブローカーが、送信元のないメッセージを送りました。",
	"The other broker refused the login; check user and password.":
		"相手のブローカーがログインを拒否しました。user と password を確認してください。",
	"The other broker is at fault. {1}": "相手のブローカーに問題があります。{+1}",
	"url must be such as amqp://HOST:5672, with amqp, amqps, stomp or stomps; give the login as user and password.":
		"url は amqp://HOST:5672 の形式で、amqp、amqps、stomp、stomps のいずれかを使ってください。ログイン情報は user と password に指定します。",
	"A bridge needs url, remote and local; give all three.":
		"ブリッジには url、remote、local の 3 つをすべて指定してください。",
	"local is a list or has a wildcard; name one destination.":
		"local がリストになっているか、ワイルドカードを含んでいます。宛先を 1 つ指定してください。",
	"remote or password has a line break; leave that out.":
		"remote または password に改行があります。取り除いてください。",
	"Its password is encrypted with a key that this broker lacks; give the password again, or copy secrets.key from the data directory that it came from, and restart.":
		"パスワードが、このブローカーにない鍵で暗号化されています。パスワードを入力し直すか、元のデータディレクトリから secrets.key をコピーして再起動してください。",
	"It has been here before, so the bridges form a loop.":
		"このメッセージは以前にもここを通っています。ブリッジがループしています。",
	"{1}": "{+1}",
	"The other broker of bridge \"{1}\" refused it. {2}":
		"ブリッジ \"{1}\" の相手のブローカーが拒否しました。{+2}",
	"The other broker has stopped giving signs of life; check it, and the network.":
		"相手のブローカーからの生存通知が途絶えました。相手のブローカーとネットワークを確認してください。",
	"The other broker did not answer; check that url has the port of that protocol, and whether it needs TLS.":
		"相手のブローカーが応答しません。url のポートがそのプロトコル用か、TLS が必要でないかを確認してください。",
	"The other broker closed the connection{1}": "相手のブローカーが接続を切断しました。{+1}",
	"; check that url has the port of that protocol, and whether it needs TLS.":
		"url のポートがそのプロトコル用か、TLS が必要でないかを確認してください。",
	"The other broker does not speak STOMP 1.2; use AMQP.":
		"相手のブローカーは STOMP 1.2 に対応していません。AMQP を使ってください。",
	"RabbitMQ has no selectors; remove it.":
		"RabbitMQ にはセレクターがありません。セレクターを外してください。",
	"The other broker sent an error: {1}": "相手のブローカーがエラーを返しました: {1}",
	"The other broker sent {1} out of turn.": "相手のブローカーが想定外の順序で {1} を送りました。",
	"The connection ended first.": "完了する前に接続が終了しました。",
	"A node that this connection was using is being drained; connect again.":
		"この接続が使っていたノードは退避中です。接続し直してください。",
	"The node was resumed before it was drained.": "退避が終わる前にノードが再開されました。",
	"No other node is left to take its destinations; start or resume one.":
		"宛先を引き継げるノードが残っていません。ノードを起動するか再開してください。",
	"This node is {1}; connect to another.": "このノードは{+1}です。別のノードに接続してください。",
	stopping: "停止処理中",
	drained: "退避済み",
	"This node is cut off from its store and its cluster; connect to another.":
		"このノードはストアとクラスターから切り離されています。別のノードに接続してください。",
	"Another node's change to record {1} makes no sense here; start this node again, with the version that the others have.":
		"ほかのノードによるレコード {1} の変更を解釈できません。ほかのノードと同じバージョンで、このノードを起動し直してください。",
	"Another node is being forgotten; try again.":
		"別のノードの記録を破棄しているところです。再試行してください。",
	"Cannot look up {1}: {2}; check the host in url.":
		"{1} の名前解決ができません ({2})。url のホスト名を確認してください。",
	"ca_file does not name a PEM file of certificates that the broker can read; check the path.":
		"ca_file は、ブローカーが読める証明書の PEM ファイルではありません。パスを確認してください。",
	"Cannot reach {1}:{2}: {3}; check that the other broker is running, and {4}.":
		"{1}:{2} に接続できません ({3})。相手のブローカーが稼働していることと、{+4} を確認してください。",
	"its cluster.address": "そのノードの cluster.address",
	url: "url",
	"{1}:{2} does not answer as a node of this cluster; check its cluster.address.":
		"{1}:{2} は、このクラスターのノードとして応答しません。そのノードの cluster.address を確認してください。",
	"The consumer rejected it. {1}": "コンシューマーが拒否しました。{1}",
	"The consumer found it undeliverable.": "コンシューマーが配信不能と判断しました。",
	"The consumer failed to process it.": "コンシューマーが処理に失敗しました。",
	"The consumer settled it without an outcome.": "コンシューマーが結果を示さずに確定しました。",
	"A frame breaks the rules of AMQP ({1}); check the library that sent it.":
		"フレームが AMQP の規則に違反しています ({+1})。送信元のライブラリを確認してください。",
	"it cannot be read": "読み取れません",
	"No reason was given.": "理由は示されていません。",
	"A frame is malformed, or nests deeper than {1} levels; check the AMQP library that sent it.":
		"フレームが不正か、入れ子が {1} 段を超えています。送信元の AMQP ライブラリを確認してください。",
	"A frame has {1} bytes, and the limit is {2}; keep to max-frame-size.":
		"フレームが {1} バイトあり、上限の {2} バイトを超えています。max-frame-size を守ってください。",
	"A frame's header has a wrong size, offset or type; check the AMQP library that sent it.":
		"フレームヘッダーのサイズ、オフセット、または種類が不正です。送信元の AMQP ライブラリを確認してください。",
	"It does not speak AMQP 1.0, and may speak 0-9-1 or want TLS; use AMQP 1.0, or STOMP.":
		"相手は AMQP 1.0 で応答しません。0-9-1 を使っているか、TLS が必要な可能性があります。AMQP 1.0 または STOMP を使ってください。",
	"A frame with the code 0x{1} came out of turn; check the AMQP library that sent it.":
		"コード 0x{1} のフレームが想定外の順序で届きました。送信元の AMQP ライブラリを確認してください。",
	"A frame's {1} is missing or out of range; check the AMQP library that sent it.":
		"フレームの {+1} がないか、範囲外です。送信元の AMQP ライブラリを確認してください。",
	"The connection has {1} sessions, which is the limit; end one.":
		"この接続のセッション数が上限の {1} に達しています。どれかを終了してください。",
	"link name": "name (リンク名)",
	"The handle {1} is in use; give each link its own.":
		"ハンドル {1} は使用中です。リンクごとに別のハンドルを使ってください。",
	"The connection has {1} links, which is the limit; detach one.":
		"この接続のリンク数が上限の {1} に達しています。どれかを切り離してください。",
	"A frame names a link that is not attached; attach it first.":
		"フレームが、接続されていないリンクを指しています。先にリンクを接続してください。",
	"delivery-id or delivery-tag": "delivery-id または delivery-tag",
	"The message is malformed, or nests deeper than {1} levels; send it as sections in AMQP's order.":
		"メッセージが不正か、入れ子が {1} 段を超えています。AMQP の定める順序のセクションで送信してください。",
	"The annotations and properties take {1} bytes, and the limit is {2}; put the data in the body.":
		"アノテーションとプロパティが {1} バイトあり、上限の {2} バイトを超えています。データは本文に入れてください。",
	"The property \"{1}\" is of a type that no property may have; put it in the body.":
		"プロパティ \"{1}\" の型は、プロパティには使えません。本文に入れてください。",
	"The name in reply-to": "reply-to の名前",
	"The message's AMQP sections are damaged; give amqp_base64 as it was exported, or leave it out.":
		"メッセージの AMQP セクションが破損しています。amqp_base64 はエクスポートしたまま指定するか、省略してください。",
	"{1} {2} fails its checksum; restore a backup, or run \"penstock store check --salvage DIR\".":
		"{+1} {2} のチェックサムが一致しません。バックアップから復元するか、\"penstock store check --salvage DIR\" を実行してください。",
	"it warns: {1}": "サーバーの警告: {1}",
	"Cannot use the store {1}: {2}; check the server, the URL and the user's rights.":
		"ストア {1} を使えません ({+2})。サーバー、URL、ユーザーの権限を確認してください。",
	"it expects another commit": "サーバーが別のコミットを待っています",
	"The store {1} has lost part of its changelog of other nodes' changes; start this node again.":
		"ストア {1} から、ほかのノードの変更通知が失われました。このノードを起動し直してください。",
	"Another session holds a lock on the store's tables. After a failover, that lasts until PostgreSQL has a synchronous standby again; otherwise find it in pg_locks.":
		"別のセッションがストアのテーブルをロックしています。フェイルオーバーの直後は、PostgreSQL に同期スタンバイが戻るまで続きます。それ以外の場合は pg_locks で確認してください。",
	"A node that has stopped answering cannot be replaced, so its destinations wait. {1}":
		"応答しなくなったノードを置き換えられないため、その宛先は待機しています。{+1}",
	"PostgreSQL is slow to answer; check that its synchronous standby is up, and look for a lock on the store's tables, a stalled disk or a broken network.":
		"PostgreSQL の応答が遅れています。同期スタンバイが稼働しているか、ストアのテーブルのロック、ディスクの停滞、ネットワークの障害がないかを確認してください。",
	"PostgreSQL has full_page_writes = off, so a power cut can damage the store; turn that on, unless its file system never writes part of a page.":
		"PostgreSQL が full_page_writes = off のため、停電でストアが破損するおそれがあります。ページの一部だけを書くことのないファイルシステムでなければ、有効にしてください。",
	"store.url has several hosts, but PostgreSQL waits for no standby, so a promoted one may lack confirmed messages; set synchronous_standby_names.":
		"store.url に複数のホストがありますが、PostgreSQL がスタンバイを待たないため、昇格したサーバーに確認済みのメッセージがない可能性があります。synchronous_standby_names を設定してください。",
	"PostgreSQL has autovacuum = off, so the store will grow until its disk is full; turn that on.":
		"PostgreSQL が autovacuum = off のため、ディスクが満杯になるまでストアが増え続けます。有効にしてください。",
	"it needs {1} MiB in the data directory, besides limits.disk_free_bytes; free some space, or stop the broker, and \"penstock store backup\" then writes straight to its file.":
		"limits.disk_free_bytes のほかに、データディレクトリに {1} MiB が必要です。空きを作るか、ブローカーを停止して \"penstock store backup\" でファイルに直接書き出してください。",
	"Cannot make a backup: {1}": "バックアップを作成できません: {+1}",
	"Another backup is being made; try again once it is done.":
		"別のバックアップを作成中です。終わってから再試行してください。",
	"{1} has a commit that makes no sense; restore a backup, or run \"penstock store check --salvage DIR\".":
		"{1} に解釈できないコミットがあります。バックアップから復元するか、\"penstock store check --salvage DIR\" を実行してください。",
	"{1}{2}{3}; {4}.": "{1}{2}{3}。{+4}。",
	"restore a backup, or run \"penstock store check --salvage DIR\"":
		"バックアップから復元するか、\"penstock store check --salvage DIR\" を実行してください",
	"check the disk's free space, health and permissions":
		"ディスクの空き容量、状態、アクセス権を確認してください",
	"Cannot read {1}: {2}": "{1} を読み取れません: {+2}",
	"Cannot read the store: {1}": "ストアを読み取れません: {+1}",
	"{1} has changed since it was written; restore a backup, or run \"penstock store check --salvage DIR\".":
		"{1} は書き込み後に変化しています。バックアップから復元するか、\"penstock store check --salvage DIR\" を実行してください。",
	"Cannot write to the store: {1}": "ストアに書き込めません: {+1}",
	"Cannot open {1}: {2}": "{1} を開けません: {+2}",
	"{1}: {2}; check the disk's free space, health and permissions.":
		"{1}: {2}。ディスクの空き容量、状態、アクセス権を確認してください。",
	"The store's disk is slow to answer; check the disk, its free space and the kernel's log.":
		"ストアのディスクの応答が遅れています。ディスク、空き容量、カーネルのログを確認してください。",
	serving: "稼働中",
	draining: "退避中",
	unreachable: "到達不能",
	down: "停止中",
	"Restored from a backup of {1}. Messages that were consumed since then will be delivered again, and those that were sent since are missing.":
		"{1} のバックアップから復元しました。それ以降に受信されたメッセージは再び配信され、それ以降に送信されたメッセージは失われています。",
	"The other broker takes no more messages; its destination is probably full or paused.":
		"相手のブローカーがメッセージを受け付けなくなりました。宛先が満杯か一時停止中の可能性があります。",
};
