/** @type {Record<string, string>} */
export const SENTENCES = {
	"The topic {name} has no subscription. What the bridge pulls is removed from the other broker and discarded here, unless a wildcard subscription or a virtual topic's queue takes it.":
		"トピック {name} にはサブスクリプションがありません。ワイルドカードのサブスクリプションや仮想トピックのキューが受け取らない限り、ブリッジが受け取ったメッセージは相手のブローカーから消え、こちらで破棄されます。",
	"The bridge's durable subscription stays on the other broker, and keeps growing until you delete it there.":
		"ブリッジの永続サブスクリプションは相手のブローカーに残り、そちらで削除するまでメッセージがたまり続けます。",
	"The other broker replaces the bridge's durable subscription, and discards what that still holds.":
		"相手のブローカーはブリッジの永続サブスクリプションを作り直し、残っているメッセージを破棄します。",
	"Its subscription to {topic} goes with it, which discards {messages} not yet carried.":
		"{topic} のサブスクリプションも削除され、まだ運んでいない {messages}が破棄されます。",
	"Delivery failed for good, and there is no dead-letter queue":
		"配信に失敗し、デッドレターキューがない",
	"Expired, and not kept as a dead letter": "期限切れで、デッドレターにしなかった",
	"Removed by a limit, and not kept as a dead letter":
		"上限のため取り除かれ、デッドレターにしなかった",
	"Sent to a topic where no subscription or queue took it":
		"トピックに送られたが、受け取るサブスクリプションもキューもなかった",
	"Left in a temporary destination or subscription when that ended":
		"一時的な宛先やサブスクリプションの終了時に残っていた",
	"Deleted with its destination or subscription": "宛先やサブスクリプションとともに削除された",
	"A repeat of a message that was already accepted": "受け付け済みのメッセージの重複",
	"Its sender disconnected while it waited for room or a resume":
		"空きや再開を待つ間に送信側が切断した",
	"Came back over bridges to a topic where it had been":
		"ブリッジを経由して、通過済みのトピックに戻ってきた",
	"Messages discarded since the start": "起動後に破棄したメッセージ",
	"Target full or paused": "送り先が満杯か一時停止中",
	"{n} dead-lettered": "デッドレター {n} 件",
	"{n} taken by no subscription": "受け取るサブスクリプションなし {n} 件",
	"{n} dropped as repeats": "重複のため破棄 {n} 件",
	"{n} stopped in a loop": "ループのため停止 {n} 件",
	"The transaction has ended.": "トランザクションは終了しました。",
	"The target of the bridge {bridge} is probably full or paused. It has taken nothing for {age}, with {messages} waiting.":
		"ブリッジ {bridge} の送り先は満杯か一時停止中のようです。{age}の間なにも受け取らず、{messages}が待機しています。",
	"Change it all the same": "承知のうえで変更する",
	"A text message is stored as UTF-8, whatever its XML declaration says. To store bytes in {charset}, give the content type {type}.":
		"テキストメッセージは、XML 宣言にかかわらず UTF-8 で保存されます。{charset} のバイト列で保存するには、コンテンツタイプを {type} にしてください。",
	"This body has {whole}, and the console edits at most {limit}, so it stays as it is.":
		"この本文は {whole} あり、コンソールで編集できるのは {limit} までのため、そのまま残ります。",
	"The broker does not answer, so the change may or may not have been made. It is safe to press the same button again.":
		"ブローカーが応答しないため、変更されたかどうかは不明です。同じボタンをもう一度押しても、二重には実行されません。",
	"See the bridge": "ブリッジを見る",
	"Client id": "クライアント ID",
};
