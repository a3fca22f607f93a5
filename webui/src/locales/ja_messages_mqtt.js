/**
 * The broker's sentences on MQTT sessions and retained messages in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const MQTT_MESSAGES = {
	"A newer message to its topic asked to be retained.":
		"同じトピックに、新しい Retain メッセージが届きました。",
	'The broker fills "{1}" with messages that were sent to topics; use such a topic.':
		'"{1}" には、トピックに送信されたメッセージをブローカーが格納します。そのトピックを使ってください。',
	"Its topic was deleted.": "トピックが削除されました。",
	"The subscription's selector did not match it.":
		"サブスクリプションのセレクターに一致しませんでした。",
	"{1} holds the backlog of an MQTT session, so it takes no other subscription; subscribe to the messages' own topics.":
		"{1} は MQTT セッションのバックログ用のため、ほかのサブスクリプションは作成できません。メッセージの本来のトピックをサブスクライブしてください。",
	"The session's user may no longer consume from its topic.":
		"セッションのユーザーに、このトピックから受信する権限がなくなりました。",
	'The client id "{1}" has connected again, from {2}; give each client its own id.':
		'クライアント ID "{1}" が {2} から再び接続しました。クライアントごとに別の ID を割り当ててください。',
	"The session has been deleted; connect again.":
		"セッションは削除されました。接続し直してください。",
	"The session has been deleted, or has moved to another node; connect again.":
		"セッションは削除されたか、別のノードに移りました。接続し直してください。",
	"The client id \"{1}\" has a session of another user, with topics that this one may not consume; use another id, or delete that session.":
		'クライアント ID "{1}" には別のユーザーのセッションがあり、このユーザーが受信できないトピックを含んでいます。別の ID を使うか、そのセッションを削除してください。',
	"The session has {1} filters, which is the limit; remove one, or use a wildcard.":
		"セッションのフィルターが上限の {1} 個に達しています。どれかを解除するか、ワイルドカードを使ってください。",
	"The topic filter": "トピックフィルター",
	"The session has no such filter.": "セッションにそのフィルターはありません。",
	"The shared subscription's name": "共有サブスクリプションの名前",
	"The topics have moved to another node; connect again.":
		"トピックが別のノードに移りました。接続し直してください。",
	"The shared subscription has been deleted; subscribe again.":
		"共有サブスクリプションは削除されました。サブスクライブし直してください。",
	"No message with that packet id awaits its release.":
		"そのパケット ID で解放を待っているメッセージはありません。",
	"{1} holds the retained messages, so it takes no consumer; browse it.":
		"{1} は Retain メッセージの保管用のため、コンシューマーは接続できません。参照して確認してください。",
	"The client id has {1} bytes, and the limit is {2}; shorten it.":
		"クライアント ID が {1} バイトあり、上限は {2} バイトです。短くしてください。",
	"The retained messages have moved to another node, or were deleted; try again.":
		"Retain メッセージは別のノードに移ったか、削除されました。もう一度お試しください。",
	"{1}topics is no topic filter; write one such as plant/+/temp, or leave it out.":
		"{1}topics がトピックフィルターではありません。plant/+/temp のように指定するか、省略してください。",
	"{1}topics has a misplaced wildcard; make each a whole level, and put # or > last.":
		"{1}topics のワイルドカードの位置が正しくありません。ワイルドカードは 1 つの階層全体に使い、# と > は末尾に置いてください。",
	'The client of MQTT session "{1}" is connected; close its connection first, or use force to delete the session.':
		'MQTT セッション "{1}" のクライアントは接続中です。先に接続を閉じるか、force を指定してセッションを削除してください。',
	'The pattern is written as an MQTT filter, so it would match no device\'s topic; write "{1}".':
		'パターンが MQTT のフィルターの形で書かれているため、どのデバイスのトピックにも一致しません。 "{1}" と書いてください。',
	'There is no topic "{1}"; write an MQTT topic with dots for its slashes.':
		'トピック "{1}" はありません。MQTT のトピックは、スラッシュをドットに置き換えて書いてください。',
};
