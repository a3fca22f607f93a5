#include "bridge/id_cache.h"

#include "base/fields.h"

enum {
	PAGE_HASHES = 64, /* the last page is rewritten each time that it grows */
	HASH_BYTES = 8,
};

struct cached_id {
	uint64_t hash;
	uint32_t connection_number; /* 0 if the id was loaded from the store */
	bool is_ambiguous;          /* another message had the same hash */
};

struct id_cache_page {
	struct link link;
	uint64_t record_id;
	size_t count;
	struct cached_id ids[PAGE_HASHES];
};

void id_cache_init(struct id_cache *id_cache, uint64_t bridge_id)
{
	*id_cache = (struct id_cache){.bridge_id = bridge_id, .connection_number = 1};
	list_init(&id_cache->pages);
}

void id_cache_free(struct id_cache *id_cache)
{
	list_each(page, &id_cache->pages, struct id_cache_page, link)
		free(page);
	id_map_free(&id_cache->hashes);
}

bool id_cache_take_duplicate(struct id_cache *id_cache, uint64_t hash)
{
	struct cached_id *earlier = id_map_get(&id_cache->hashes, hash);

	if (!earlier || earlier->is_ambiguous ||
	    earlier->connection_number == id_cache->connection_number)
		return false;
	earlier->connection_number = id_cache->connection_number;
	return true;
}

void id_cache_end_connection(struct id_cache *id_cache)
{
	id_cache->connection_number++;
}

static struct id_cache_page *last_page(const struct id_cache *id_cache)
{
	return list_item(&id_cache->pages, id_cache->pages.ends.previous,
			 offsetof(struct id_cache_page, link));
}

static struct id_cache_page *add_page(struct id_cache *id_cache, uint64_t record_id)
{
	struct id_cache_page *page = NEW(struct id_cache_page);

	page->record_id = record_id;
	list_append(&id_cache->pages, &page->link);
	return page;
}

static void put(struct id_cache *id_cache, struct id_cache_page *page, uint64_t hash,
		uint32_t connection_number)
{
	struct cached_id *id = &page->ids[page->count++];

	*id = (struct cached_id){
		.hash = hash,
		.connection_number = connection_number,
		.is_ambiguous = id_map_remove(&id_cache->hashes, hash),
	};
	id_map_put(&id_cache->hashes, hash, id);
	id_cache->count++;
}

static void save_last_page(struct id_cache *id_cache, struct broker *broker)
{
	const struct id_cache_page *page = last_page(id_cache);
	struct buffer record = {0};

	if (!id_cache->unsaved)
		return;
	fields_add_varint(&record, id_cache->bridge_id);
	for (size_t i = 0; i < page->count; i++)
		buffer_add_big_endian(&record, page->ids[i].hash, HASH_BYTES);
	local_broker_put_record(broker, RECORD_BRIDGE_ID_CACHE, page->record_id,
				buffer_slice(&record));
	buffer_free(&record);
	id_cache->unsaved = false;
}

void id_cache_add(struct id_cache *id_cache, struct broker *broker, uint64_t hash)
{
	struct id_cache_page *page = last_page(id_cache);

	if (!page || page->count == PAGE_HASHES) {
		save_last_page(id_cache, broker);
		page = add_page(id_cache, local_broker_new_record_id(broker));
	}
	put(id_cache, page, hash, id_cache->connection_number);
	id_cache->unsaved = true;
}

void id_cache_save(struct id_cache *id_cache, struct broker *broker, size_t kept)
{
	save_last_page(id_cache, broker);
	list_each(page, &id_cache->pages, struct id_cache_page, link) {
		if (id_cache->count - page->count < kept)
			break;
		for (size_t i = 0; i < page->count; i++)
			if (id_map_get(&id_cache->hashes, page->ids[i].hash) == &page->ids[i])
				id_map_remove(&id_cache->hashes, page->ids[i].hash);
		id_cache->count -= page->count;
		local_broker_delete_record(broker, RECORD_BRIDGE_ID_CACHE, page->record_id);
		link_remove(&page->link);
		free(page);
	}
}

uint64_t id_cache_record_bridge_id(const struct record *record)
{
	struct reader reader = reader_of(blob_slice(record->bytes));

	return reader_varint(&reader);
}

bool id_cache_restore(struct id_cache *id_cache, const struct record *record)
{
	struct reader reader = reader_of(blob_slice(record->bytes));
	struct id_cache_page *page = add_page(id_cache, record->id);

	reader_varint(&reader);
	while (reader_has_more(&reader) && page->count < PAGE_HASHES)
		put(id_cache, page, reader_big_endian(&reader, HASH_BYTES), 0);
	return !reader.failed && !reader_has_more(&reader);
}
