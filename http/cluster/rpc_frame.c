#include "http/cluster/rpc_frame.h"

#include "base/fields.h"
#include "cluster/cluster.h"

#define TAG_CONSTANT(name) TAG_##name,
enum rpc_tag {
	RPC_FIELDS(TAG_CONSTANT, TAG_CONSTANT) TAG_COUNT
};

void rpc_frame_send(struct cluster *cluster, unsigned node_index, const struct rpc_frame *frame)
{
	struct buffer out = {0};

#define PUT_NUMBER(name) fields_put_number(&out, TAG_##name, frame->name);
#define PUT_BYTES(name) fields_put_bytes(&out, TAG_##name, frame->name);
	RPC_FIELDS(PUT_NUMBER, PUT_BYTES)
	cluster_send_rpc(cluster, node_index, buffer_slice(&out));
	buffer_free(&out);
}

struct rpc_frame rpc_frame_decode(struct slice bytes)
{
	struct field field[TAG_COUNT];

	fields_read(bytes, field, TAG_COUNT);
#define TAKE_NUMBER(name) .name = field[TAG_##name].number,
#define TAKE_BYTES(name) .name = field[TAG_##name].bytes,
	return (struct rpc_frame){RPC_FIELDS(TAKE_NUMBER, TAKE_BYTES)};
}
