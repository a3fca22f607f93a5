/**
 * The broker's sentences on destinations, messages and jobs in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const BROKER_MESSAGES = {
	"The subscription's name": "サブスクリプション名",
	"{1} was deleted.": "{+1} は削除されました。",
	"The consumer refused it.": "コンシューマーが受け取りを拒否しました。",
	"The character set \"{1}\" is not known; name another in the content type, or give the body as bytes.":
		"文字セット \"{1}\" には対応していません。コンテンツタイプで別の文字セットを指定するか、本文をバイト列で指定してください。",
	"{1} has no character \"{2}\" (U+{3}); replace it, or name another character set in the content type.":
		"{1} には文字 \"{2}\" (U+{3}) がありません。別の文字に置き換えるか、コンテンツタイプで別の文字セットを指定してください。",
	"\"{1}\" is not an address; write HOST:PORT, such as 127.0.0.1:9700 or [::1]:9700, with commas between several.":
		"\"{1}\" はアドレスではありません。127.0.0.1:9700 や [::1]:9700 のように HOST:PORT の形式で指定し、複数はカンマで区切ってください。",
	"Cannot {1} {2}: {3}; check {4}.": "{2} を{+1}できません ({3})。{+4}を確認してください。",
	"the disk's free space": "ディスクの空き容量",
	"the path and its permissions": "パスとアクセス権",
	"{1} has more than {2} bytes, which is the limit; is this the right file?":
		"{1} が上限の {2} バイトを超えています。正しいファイルか確認してください。",
	"The certificate of {1} is not trusted: {2}; set {3} to a copy of the broker's ca.pem, and use a name that the certificate has.":
		"{1} の証明書を信頼できません ({2})。{3} にそのブローカーの ca.pem のコピーを設定し、証明書に含まれる名前で接続してください。",
	"TLS with {1} failed: {2}; check that the port is one for TLS.":
		"{1} との TLS 接続に失敗しました ({+2})。TLS 用のポートか確認してください。",
	"it closed the connection, or did not answer": "相手が切断したか、応答がありません",
	"{1} cannot be \"{2}\"; use {3}.": "{+1} に \"{2}\" は指定できません。{+3} を指定してください。",
	"redelivery_delay_ms ({1}) is above redelivery_max_delay_ms ({2}); lower the one or raise the other.":
		"redelivery_delay_ms ({1}) が redelivery_max_delay_ms ({2}) を超えています。前者を下げるか、後者を上げてください。",
	"A part of the xid has more than {1} bytes; shorten it.":
		"XID の一部が {1} バイトを超えています。短くしてください。",
	"The broker knows {1} XA branches, which is the limit; decide or forget some.":
		"XA ブランチ数が上限の {1} に達しています。いくつかを決着させるか、記録を破棄してください。",
	"XA branch {1} was {2} by the operator {3}; forget it.":
		"XA ブランチ {1} は、オペレーター {3} が{+2}しました。記録を破棄してください。",
	committed: "コミット",
	"rolled back": "ロールバック",
	"XA branch {1} was rolled back, by an operator or with one of its connections; do the work again.":
		"XA ブランチ {1} は、オペレーターの操作または接続の切断でロールバックされました。処理をやり直してください。",
	"XA branch {1} is {2}.": "XA ブランチ {1} は{+2}。",
	"prepared; commit it in two phases, or roll it back":
		"準備済みです。2 フェーズでコミットするか、ロールバックしてください",
	"not prepared; let it be prepared, or roll it back":
		"準備済みではありません。準備されるのを待つか、ロールバックしてください",
	"The sends of all prepared branches would pass {1} bytes; decide some, or raise limits.transaction_bytes.":
		"準備済みブランチ全体の送信量が {1} バイトを超えます。いくつかを決着させるか、limits.transaction_bytes を上げてください。",
	"The XA branch was rolled back while its sends were waiting; do the work again.":
		"送信の待機中に XA ブランチがロールバックされました。処理をやり直してください。",
	"{1} is part of prepared transaction {2}; let its manager decide it, or force its commit or rollback.":
		"{+1} は準備済みトランザクション {2} に含まれています。トランザクションマネージャーの決定を待つか、コミットまたはロールバックを強制してください。",
	"The broker is stopping; connect again later.":
		"ブローカーは停止処理中です。しばらくしてから接続し直してください。",
	"{1} has ack_timeout_ms = {2}, and this consumer held a message for longer; acknowledge sooner, lower the prefetch, or raise the limit.":
		"{+1} は ack_timeout_ms = {2} ですが、このコンシューマーはそれより長くメッセージを保持しました。確認応答を早めるか、プリフェッチを減らすか、上限を上げてください。",
	"{1} held up producers, and its subscriber took and acknowledged nothing for non_durable_stall_ms = {2}; subscribe again and keep receiving, or use a durable subscription.":
		"{+1} はプロデューサーを待たせており、そのサブスクライバーは non_durable_stall_ms = {2} の間、受信も確認応答もしませんでした。サブスクライブし直して受信を続けるか、永続サブスクリプションを使ってください。",
	"Open transactions hold half of its room, so they take turns; commit more often, or raise the limit.":
		"未完了のトランザクションが容量の半分を確保しているため、順番に処理しています。コミットの頻度を上げるか、上限を上げてください。",
	"The consumer closed without acknowledging it.": "コンシューマーが確認応答をせずに終了しました。",
	"The consumer's connection was lost while it held the message.":
		"メッセージの保持中に、コンシューマーの接続が切れました。",
	"The consumer held it for longer than it may.": "コンシューマーが制限時間を超えて保持しました。",
	"The consumer rolled it back or recovered it.":
		"コンシューマーがロールバックまたはリカバーしました。",
	"The destination's name": "宛先名",
	"The temporary {1} \"{2}\" is gone: it lasts only as long as the connection that made it.":
		"一時{+1} \"{2}\" は既に存在しません。一時宛先は、作成した接続とともになくなります。",
	"There is no {1} \"{2}\", and destinations.auto_create is off; check the name, or create it first.":
		"{+1} \"{2}\" は存在せず、destinations.auto_create は無効です。名前を確認するか、先に作成してください。",
	"{1} is receiving a large commit; try again when that has ended.":
		"{+1} は大きなコミットを反映している最中です。終了してからやり直してください。",
	"{1} is in use by job {2}; wait for it to end, or cancel it.":
		"{+1} はジョブ {2} が使用中です。終了を待つか、ジョブを中止してください。",
	"{1} holds {2} message{3}; move or purge them first, or delete it with force.":
		"{+1} には {2} 件のメッセージ{+3}があります。先に移動または削除するか、force を指定して削除してください。",
	"The text to look for has {1} bytes, and the limit is {2}; shorten it.":
		"検索する文字列が {1} バイトあり、上限の {2} バイトを超えています。短くしてください。",
	"The filter has more than {1} ids; use a selector, or several requests.":
		"フィルターの ID が {1} 件を超えています。セレクターを使うか、何回かに分けてください。",
	"{1} is ordered, so its priorities cannot be changed; turn that off first, or move the messages.":
		"{+1} は順序保証のため、優先度を変更できません。先に ordered を無効にするか、メッセージを移動してください。",
	"{1} goes with its connection, so it cannot be an end of a move or a copy; use a permanent queue or a durable subscription.":
		"{+1} は接続とともになくなるため、移動やコピーの元にも先にもできません。通常のキューか永続サブスクリプションを使ってください。",
	"{1} is {2}, and a move needs both ends fully paused; pause it, or use auto_pause.":
		"{+1} は{+2}です。移動には両端の完全な一時停止が必要です。一時停止するか、auto_pause を使ってください。",
	"{1} would get its own messages back; choose another target.":
		"{+1} に自身のメッセージが戻ってしまいます。別の送り先を選んでください。",
	"Job {1} is still running; cancel it first.":
		"ジョブ {1} はまだ実行中です。先に中止してください。",
	"Job {1} gave each subscription of a topic a copy, so undoing it would double messages; move them back from one subscription, with the filter `job`.":
		"ジョブ {1} はトピックの各サブスクリプションにコピーを渡したため、取り消すとメッセージが重複します。フィルター job を使い、1 つのサブスクリプションから移動して戻してください。",
	"That Idempotency-Key belongs to job {1}, which was asked to do something else; use a new key.":
		"その Idempotency-Key は、別の内容のジョブ {1} で使われています。新しいキーを使ってください。",
	"There is no job {1}; the last {2} that ended are listed under jobs.":
		"ジョブ {1} はありません。ジョブの一覧には、終了した直近の {2} 件が残ります。",
	"Its source has moved to another node; try again.":
		"対象の宛先が別のノードに移りました。再試行してください。",
	"An operator closed this connection to release its messages for job {1}; connect again.":
		"ジョブ {1} のためにメッセージを解放する必要があり、オペレーターがこの接続を切断しました。接続し直してください。",
	"Its target was deleted.": "送り先が削除されました。",
	"Its source went with its connection.": "対象の宛先が、接続とともになくなりました。",
	"{1} has {2} = {3} and holds {4}, so {5} more do not fit, and nothing was changed; select fewer, or raise the limit.":
		"{+1} は {2} = {3} で現在 {4} のため、さらに {5} は入りません。何も変更していません。選択を減らすか、上限を上げてください。",
	"{1} has max_message_bytes = {2}, and a selected message has {3}, so nothing was changed; leave it out, or raise the limit.":
		"{+1} は max_message_bytes = {2} ですが、{3} バイトのメッセージが選ばれているため、何も変更していません。そのメッセージを除くか、上限を上げてください。",
	"{1} must be a whole number of milliseconds from 0 to {2}.":
		"{1} には 0 から {2} までの整数 (ミリ秒) を指定してください。",
	"The message has more than {1} properties; put the data in its body.":
		"メッセージのプロパティが {1} 個を超えています。データは本文に入れてください。",
	"A property's name is empty, has a NUL or is not UTF-8; name it in UTF-8.":
		"プロパティ名が空か、NUL を含むか、UTF-8 ではありません。UTF-8 の名前を付けてください。",
	"The {1} body is malformed, or nests deeper than {2} levels; send it as bytes.":
		"{1} 形式の本文が不正か、入れ子が {2} 段を超えています。バイト列として送信してください。",
	"The headers and properties take {1} bytes, and the limit is {2}; put the data in the body.":
		"ヘッダーとプロパティが {1} バイトあり、上限の {2} バイトを超えています。データは本文に入れてください。",
	"{1} has more than the {2} bytes that OpenWire can carry; shorten it.":
		"{+1} が、OpenWire で運べる {2} バイトを超えています。短くしてください。",
	"The message id": "メッセージ ID",
	"The correlation id": "相関 ID",
	"The type": "タイプ (JMSType)",
	"A property's name": "プロパティ名 (キー)",
	"{1} has {2} bytes; give it 1 to {3}.":
		"{+1}が {2} バイトです。1 から {3} バイトにしてください。",
	"{1} is not UTF-8; send it in that encoding.":
		"{+1}が UTF-8 ではありません。UTF-8 で送信してください。",
	"{1} holds the control character U+{2}; remove it.":
		"{+1}に制御文字 U+{2} が含まれています。取り除いてください。",
	"{1} has a comma, which makes it a list; name one {2}.":
		"{+1}にカンマがあるため、リストとみなされます。{+2}を 1 つ指定してください。",
	"{1} has a wildcard, which only a consumer can use; name one queue.":
		"{+1}にワイルドカードがありますが、使えるのはコンシューマーだけです。キューを 1 つ指定してください。",
	"The pattern": "パターン",
	"A pattern cannot be a list; make a policy or a grant for each part.":
		"パターンにリストは使えません。それぞれにポリシーまたは権限を作成してください。",
	"In a pattern, * and > stand alone between dots; write it like orders.* or orders.>":
		"パターンの * と > は、ドットの間に単独で置きます。orders.* や orders.> のように指定してください。",
	"In a pattern, > covers all the rest and so comes last; use * for one part.":
		"パターンの > は残りすべてに一致するため、末尾にだけ置けます。1 つの部分には * を使ってください。",
	"{1} is not durable, so it has no pause of its own; pause its topic.":
		"{+1} は永続ではないため、単独では一時停止できません。トピックを一時停止してください。",
	"A subscription has no producers of its own; use that scope on its topic.":
		"サブスクリプションには固有のプロデューサーがありません。その範囲はトピックに対して指定してください。",
	"ordered applies only to queues; forward the topic to an ordered queue.":
		"ordered はキューにだけ設定できます。トピックから順序保証キューへ転送してください。",
	"An ordered queue admits one consumer, and {1} are attached; close the others first.":
		"順序保証キューのコンシューマーは 1 つだけですが、{1} つが接続しています。先にほかを切断してください。",
	"There are {1} policies, which is the limit; delete one.":
		"ポリシー数が上限の {1} に達しています。どれかを削除してください。",
	"A destination was deleted before the send could finish; send again.":
		"送信が終わる前に宛先が削除されました。送信し直してください。",
	"{1} takes bodies of up to {2} bytes, and this has {3}; send less, or raise max_message_bytes.":
		"{+1} が受け付ける本文は {2} バイトまでですが、この本文は {3} バイトです。小さくするか、max_message_bytes を上げてください。",
	"{1} is temporary, and on another node; send to it alone, while that node is up.":
		"{+1} は別のノードにある一時宛先です。そのノードの稼働中に、この宛先だけに送信してください。",
	"{1} is paused{2}; resume it, or send later.":
		"{+1} は{+2}一時停止中です。再開するか、後で送信してください。",
	" with the whole broker": "ブローカー全体とともに",
	"send to a list": "リストへの送信",
	"{1} has {2} = {3}, and this {4} alone would pass it; send less at once, or raise the limit.":
		"{+1} は {2} = {3} で、この{+4}だけで上限を超えます。一度に送る量を減らすか、上限を上げてください。",
	"{1} is full at {2} = {3}; consume from it, or raise the limit.":
		"{+1} は {2} = {3} に達して満杯です。メッセージを受信するか、上限を上げてください。",
	"The body has {1} bytes, and the limit is {2}; send less, or raise limits.message_bytes.":
		"本文が {1} バイトあり、上限の {2} バイトを超えています。小さくするか、limits.message_bytes を上げてください。",
	"It expired before a consumer took it.": "コンシューマーが受け取る前に期限が切れました。",
	"It was removed to make room for a newer message.":
		"新しいメッセージを入れるために取り除かれました。",
	"There is no {1} \"{2}\"; check the name, or create it first.":
		"{+1} \"{2}\" は存在しません。名前を確認するか、先に作成してください。",
	"{1} has no subscription \"{2}\"; list its subscriptions for their ids.":
		"{+1} にサブスクリプション \"{2}\" はありません。サブスクリプションの一覧で ID を確認してください。",
	"The consumer released it again and again.": "コンシューマーが何度も解放を繰り返しました。",
	"Message {1} has been consumed or moved meanwhile; nothing was changed.":
		"メッセージ {1} は既に受信または移動されています。何も変更していません。",
	"Message {1} has been edited meanwhile; read it again.":
		"メッセージ {1} はその後に編集されています。読み込み直してください。",
	"Message {1} is with a consumer or a transaction; pause the consumers and close that connection first.":
		"メッセージ {1} はコンシューマーまたはトランザクションが保持しています。先にコンシューマーを一時停止し、その接続を切断してください。",
	"{1} takes bodies of up to {2} bytes, and this has {3}; shorten it, or raise the limit.":
		"{+1} が受け付ける本文は {2} バイトまでですが、この本文は {3} バイトです。短くするか、上限を上げてください。",
	"{1} has {2} = {3}, so the edited message does not fit; make room, or raise the limit.":
		"{+1} は {2} = {3} のため、編集後のメッセージが入りません。空きを作るか、上限を上げてください。",
	"{1} is ordered, so its priorities cannot be changed; leave the priority as it is.":
		"{+1} は順序保証のため、優先度を変更できません。優先度はそのままにしてください。",
	"Message {1} is no dead letter, or its origin is gone; edit it without `retry`, and then move it.":
		"メッセージ {1} はデッドレターではないか、発生元がなくなっています。retry なしで編集してから移動してください。",
	"The broker is short of disk space; consume or purge messages, free some space, or change limits.disk_bytes or limits.disk_free_bytes.":
		"ブローカーのディスクの空きが不足しています。メッセージを受信または削除するか、空きを作るか、limits.disk_bytes または limits.disk_free_bytes を変更してください。",
	"{1} has a backlog, and the broker is at limits.memory_bytes; consume from it, or raise the limit.":
		"{+1} に滞留があり、ブローカーが limits.memory_bytes に達しています。メッセージを受信するか、上限を上げてください。",
	"A viewer only observes, so its grant names no right; give only the pattern, as in --grant '={1}', or choose another role.":
		"閲覧者は閲覧しかできないため、権限は指定しません。--grant '={1}' のようにパターンだけを指定するか、別のロールを選んでください。",
	"The role {1} cannot {2}, so that cannot be granted on \"{3}\"; leave it out, or choose another role.":
		"{+1}ロールには{+2}の権限がないため、\"{3}\" に対して付与できません。その権限を外すか、別のロールを選んでください。",
	"An admin could lift any grants, so takes none; set them to null, or choose the role operator.":
		"管理者はどの制限も自分で外せるため、宛先を限定できません。grants を null にするか、オペレーターロールを選んでください。",
	"There are more than {1} grants; use wildcards.":
		"権限が {1} 件を超えています。ワイルドカードを使ってください。",
	" with this token": "このトークンでは",
	"This token has the role {1}, which may not {2}; use a token with another role.":
		"このトークンのロールは{+1}で、{+2}の権限がありません。別のロールのトークンを使ってください。",
	"User \"{1}\" has no role that may {2}; ask an administrator for one.":
		"ユーザー \"{1}\" には、{+2}を許可するロールがありません。管理者に依頼してください。",
	"User \"{1}\" may {2} only some destinations{3}, and this concerns them all; ask an administrator for a grant on \">\".":
		"ユーザー \"{1}\" は{+3}一部の宛先しか{+2}できませんが、この操作はすべての宛先に及びます。\">\" に対する権限を管理者に依頼してください。",
	"User \"{1}\" has no grant to {2} on {3} \"{4}\"{5}; ask an administrator for one.":
		"ユーザー \"{1}\" には、{+5}{+3} \"{4}\" に対する{+2}の権限がありません。管理者に依頼してください。",
	"User \"{1}\" has no grant to {2} on {3} \"{4}\"{5}. A grant with {6} does not apply, because that value is missing or cannot be a part of a name; use one such as sensor-7.":
		"ユーザー \"{1}\" には、{+5}{+3} \"{4}\" に対する{+2}の権限がありません。{6} の値がないか、名前の要素として使えないため、それを含む権限は適用されません。sensor-7 のような値を使ってください。",
	"In a grant, {1} stands alone between dots, unlike in \"{2}\"; write it like devices.{3}.>":
		"権限では、{1} は \"{2}\" のようには書けず、ドットの間に単独で置きます。devices.{3}.> のように書いてください。",
	"A grant has no variable \"{1}\"; use ${user} or ${client_id}.":
		"権限に \"{1}\" という変数はありません。${user} または ${client_id} を使ってください。",
	"Creating that queue would subscribe to its virtual topic. {1}":
		"そのキューを作成すると、仮想トピックを購読することになります。{+1}",
	"The list names more than {1} destinations; use a topic.":
		"リストの宛先が {1} 件を超えています。トピックを使ってください。",
	"The store was salvaged. Messages may be missing, and some that were consumed may be delivered again.":
		"ストアを修復しました。メッセージが失われている可能性があり、受信済みのものが再び配信されることもあります。",
	"There is no attribute \"{1}\"; did you mean \"{2}\"?":
		"属性 \"{1}\" は存在しません。\"{2}\" ではありませんか。",
	"{1} must be {2} from {3} to {4}{5}.": "{1} には {3} から {4} までの{+2}{+5}を指定してください。",
	", or null for none": "か、無効を表す null 値",
	", or null for no limit": "か、無制限を表す null 値",
	"a whole number": "整数",
	"a number": "数値",
	"{1} must be true or false.": "{1} には true または false を指定してください。",
	"{1} must be a name, or null.": "{1} には名前または null を指定してください。",
	"{1} must be text of up to {2} bytes, or null.":
		"{1} には {2} バイトまでの文字列、または null を指定してください。",
	"inherit must be a list of the names of attributes.":
		"inherit には属性名のリストを指定してください。",
	"The selector is wrong at position {1}: {2}.": "セレクターの {1} 文字目に誤りがあります。{+2}。",
	"use plain spaces and straight single quotes (')":
		"半角の空白と半角の単一引用符 (') を使ってください",
	"this string has no closing quote": "文字列を閉じる引用符がありません",
	"this number is malformed or out of range": "数値の形式が不正か、範囲外です",
	"strings take single quotes, as in 'east'": "文字列は 'east' のように単一引用符で囲んでください",
	"write <> for \"not equal\", and NOT for \"not\"":
		"「等しくない」は <>、否定は NOT と書いてください",
	"this character has no meaning in a selector": "この文字はセレクターでは使えません",
	"expected the name of a property or header": "プロパティまたはヘッダーの名前が必要です",
	"expected a condition, such as region = 'east'": "region = 'east' のような条件が必要です",
	"expected a number; strings and conditions take only = and <>":
		"数値が必要です。文字列と条件に使えるのは = と <> だけです",
	"it nests deeper than 32 levels; flatten it": "入れ子が 32 段を超えています。浅くしてください",
	"this number is out of range": "数値が範囲外です",
	"expected an operator or a closing bracket": "演算子または閉じ括弧が必要です",
	"write IS NULL or IS NOT NULL": "IS NULL または IS NOT NULL と書いてください",
	"expected a name, a number, or a string in single quotes":
		"名前、数値、または単一引用符で囲んだ文字列が必要です",
	"expected the AND of BETWEEN": "BETWEEN に対応する AND が必要です",
	"IN takes a list in brackets, such as ('a', 'b')":
		"IN には ('a', 'b') のように括弧で囲んだリストを指定してください",
	"IN takes strings in single quotes": "IN には単一引用符で囲んだ文字列を指定してください",
	"expected a comma or a closing bracket": "カンマまたは閉じ括弧が必要です",
	"LIKE takes a pattern in single quotes": "LIKE には単一引用符で囲んだパターンを指定してください",
	"ESCAPE takes one character in single quotes":
		"ESCAPE には単一引用符で囲んだ 1 文字を指定してください",
	"this pattern is longer than 512 bytes; shorten it":
		"パターンが 512 バイトを超えています。短くしてください",
	"expected a comma and another argument":
		"コンマと次の引数が必要です",
	"expected a regular expression in single quotes":
		"単一引用符で囲んだ正規表現が必要です",
	"this regular expression is malformed or too complex":
		"この正規表現は形式が正しくないか、複雑すぎます",
	"INLIST takes MAKELIST() or SPLIT() as its first argument":
		"INLIST の最初の引数には MAKELIST() または SPLIT() を指定します",
	"the functions are REGEX, REPLACE and INLIST, and within INLIST also MAKELIST and SPLIT":
		"使える関数は REGEX、REPLACE、INLIST で、INLIST の中では MAKELIST と SPLIT も使えます",
	"Penstock does not support XPath or XQuery; select on a property":
		"Penstock は XPath と XQuery に対応していません。プロパティで選択してください",
	"IS takes NULL or NOT NULL": "IS の後には NULL または NOT NULL が必要です",
	"expected BETWEEN, IN or LIKE after NOT": "NOT の後には BETWEEN、IN、LIKE のいずれかが必要です",
	"expected an operator, such as AND or OR, or the end":
		"AND や OR などの演算子を置くか、ここで終えてください",
	"The selector has {1} bytes, and the limit is {2}; shorten it.":
		"セレクターが {1} バイトあり、上限の {2} バイトを超えています。短くしてください。",
	"The selector is not UTF-8; send it in that encoding.":
		"セレクターが UTF-8 ではありません。UTF-8 で送信してください。",
	"{1} is paused or full, and this connection has {2} bytes of sends waiting already; wait for their confirms, or send on a connection that does not consume.":
		"{+1} は一時停止中か満杯で、この接続では既に {2} バイトの送信が待機しています。その確認を待つか、受信をしない接続から送信してください。",
	"That Idempotency-Key belongs to a send of another number of messages; use a new key.":
		"その Idempotency-Key は、メッセージ数の異なる送信で使われています。新しいキーを使ってください。",
	"The client id": "クライアント ID",
	"The client id \"{1}\" belongs to connection {2} from {3}; close that one, use another id, or add it to clients.shared_ids.":
		"クライアント ID \"{1}\" は、{3} からの接続 {2} が使っています。その接続を切断するか、別の ID を使うか、clients.shared_ids に追加してください。",
	"The broker has {1} connections; close some, or raise limits.connections.":
		"ブローカーの接続数が {1} に達しています。いくつかを切断するか、limits.connections を上げてください。",
	"The client has connected again.": "クライアントが接続し直しました。",
	"The broker is not serving; connect again later.":
		"ブローカーは現在サービスを提供していません。しばらくしてから接続し直してください。",
	"The consumer's connection was lost in a transaction.":
		"トランザクションの途中で、コンシューマーの接続が切れました。",
	"{1} has max_producers = {2}; close a producer, or raise the limit.":
		"{+1} は max_producers = {2} に達しています。プロデューサーを閉じるか、上限を上げてください。",
	"The login of user \"{1}\" was withdrawn; ask an administrator.":
		"ユーザー \"{1}\" のログインは取り消されました。管理者に問い合わせてください。",
	"{1} is temporary: only the connection that made it can consume from it.":
		"{+1} は一時宛先です。受信できるのは、作成した接続だけです。",
	"{1} is served by another node now; try again.":
		"{+1} は別のノードに移りました。再試行してください。",
	"{1} is ordered, so it admits one consumer; close the other first.":
		"{+1} は順序保証のため、コンシューマーは 1 つだけです。先にもう一方を閉じてください。",
	"{1} has max_consumers = {2}; close a consumer, or raise the limit.":
		"{+1} は max_consumers = {2} に達しています。コンシューマーを閉じるか、上限を上げてください。",
	"{1} is ordered, so it waits for each acknowledgement; turn off optimizeAcknowledge.":
		"{+1} は順序保証のため、確認応答を 1 件ずつ待ちます。optimizeAcknowledge を無効にしてください。",
	"Penstock does not support a durable subscription to a list of topics; use a wildcard, or one subscription for each.":
		"トピックのリストに対する永続サブスクリプションには対応していません。ワイルドカードを使うか、トピックごとに作成してください。",
	"Penstock does not support a wildcard in a list of queues; give it a consumer of its own.":
		"キューのリスト内のワイルドカードには対応していません。専用のコンシューマーを使ってください。",
	"The connection has {1} consumers, which is the limit; close one, or use a wildcard.":
		"この接続のコンシューマー数が上限の {1} に達しています。どれかを閉じるか、ワイルドカードを使ってください。",
	"Penstock does not support browsing a topic, a wildcard or a list; name one queue.":
		"トピック、ワイルドカード、リストの閲覧には対応していません。キューを 1 つ指定してください。",
	"{1} is in use with another selector, or is durable; use the same selector, or another name.":
		"{+1} は別のセレクターで使用中か、永続サブスクリプションです。同じセレクターか、別の名前を使ってください。",
	"A temporary topic cannot have a durable subscription; use a permanent topic.":
		"一時トピックには永続サブスクリプションを作成できません。通常のトピックを使ってください。",
	"{1} has a consumer; close that first.": "{+1} にはコンシューマーがいます。先に閉じてください。",
	"{1} is not durable, so only the connections that made it can consume from it; create a durable subscription.":
		"{+1} は永続ではないため、受信できるのは作成した接続だけです。永続サブスクリプションを作成してください。",
	"{1} belongs to another client; choose another name.":
		"{+1} はほかのクライアントのものです。別の名前にしてください。",
	"This client has no durable subscription \"{1}\"; check its name and the client id.":
		"このクライアントに永続サブスクリプション \"{1}\" はありません。名前とクライアント ID を確認してください。",
	"Its destination has moved to another node; try again.":
		"宛先が別のノードに移りました。再試行してください。",
	"The connection has {1} open transactions, which is the limit; end one.":
		"この接続の未完了トランザクション数が上限の {1} に達しています。どれかを終了してください。",
	"The transaction has {1} sends and acknowledgements, which is the limit; commit more often.":
		"トランザクション内の送信と確認応答が上限の {1} 件に達しています。こまめにコミットしてください。",
	"The connection's uncommitted sends would pass {1} bytes; commit more often, or raise limits.transaction_bytes.":
		"この接続の未コミットの送信が {1} バイトを超えます。こまめにコミットするか、limits.transaction_bytes を上げてください。",
	"All uncommitted sends together would pass half of limits.memory_bytes; commit more often, or raise the limit.":
		"未コミットの送信の合計が limits.memory_bytes の半分を超えます。こまめにコミットするか、上限を上げてください。",
	"All uncommitted sends together, counted for each queue and subscription that they reach, would pass half of limits.memory_bytes; commit more often, or raise the limit.":
		"未コミットの送信を、届くキューとサブスクリプションごとに数えた合計が limits.memory_bytes の半分を超えます。こまめにコミットするか、上限を上げてください。",
	"{1} is paused or full, and waiting sends have taken their part of limits.memory_bytes; send it again later, or raise the limit.":
		"{+1} は一時停止中か満杯で、待機中の送信が limits.memory_bytes の割り当てを使い切っています。後で送り直すか、上限を上げてください。",
	"The broker is at limits.memory_bytes, and has no room for another destination or consumer; delete or close some, or raise the limit.":
		"ブローカーが limits.memory_bytes に達しており、宛先やコンシューマーをこれ以上作れません。いくつかを削除するか閉じるか、上限を上げてください。",
	"The messages, counted for each queue and subscription that they reach, would pass half of limits.memory_bytes; send fewer at once, or raise the limit.":
		"メッセージを、届くキューとサブスクリプションごとに数えた合計が limits.memory_bytes の半分を超えます。一度に送る件数を減らすか、上限を上げてください。",
	"Other large requests have taken their part of limits.memory_bytes; try again shortly, or raise the limit.":
		"ほかの大きなリクエストが limits.memory_bytes の割り当てを使い切っています。少し待ってからやり直すか、上限を上げてください。",
	"The transaction was rolled back. {1}": "トランザクションはロールバックされました。{+1}",
	"The consumer rolled back its transaction.":
		"コンシューマーがトランザクションをロールバックしました。",
	"{1} or {2}": "{1} または {2}",
	s: "",
	message: "メッセージ",
	read: "読み取り",
	write: "書き込み",
	open: "オープン",
	remove: "削除",
	"The transaction manager rolled back its transaction.":
		"トランザクションマネージャーがトランザクションをロールバックしました。",
	"The consumer refused it with NACK.": "コンシューマーが NACK で拒否しました。",
	"The consumer rolled it back or recovered it, after {1}":
		"コンシューマーがロールバックまたはリカバーしました。原因: {1}",
	"That is no mark of this broker; give the `mark` of a dry run, whole.":
		"このブローカーの mark ではありません。dry_run が返した mark をそのまま指定してください。",
	"The broker no longer knows which messages that dry run counted, so nothing was changed; do the dry run again.":
		"プレビューで数えたメッセージを特定できなくなったため、何も変更していません。もう一度プレビューしてください。",
	"{1} is not the one that the dry run counted, or was deleted and made again, so nothing was changed; do the dry run again.":
		"{+1} はプレビューで数えたものとは別の宛先か、削除後に作り直されているため、何も変更していません。もう一度プレビューしてください。",
};
