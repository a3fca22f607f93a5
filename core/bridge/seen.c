#include "bridge/seen.h"

#include "base/fields.h"

enum {
	PAGE_HASHES = 64, /* the last page is rewritten each time that it grows */
	HASH_BYTES = 8,
};

struct sighting {
	uint64_t hash;
	uint32_t link_number; /* 0 if the id was loaded from the store */
	bool is_ambiguous;    /* another message had the same hash */
};

struct page {
	struct link link;
	uint64_t record_id;
	size_t count;
	struct sighting sightings[PAGE_HASHES];
};

void seen_init(struct seen *seen, uint64_t bridge_id)
{
	*seen = (struct seen){.bridge_id = bridge_id, .link_number = 1};
	list_init(&seen->pages);
}

void seen_free(struct seen *seen)
{
	list_each(page, &seen->pages, struct page, link)
		free(page);
	id_map_free(&seen->hashes);
}

bool seen_take_repeat(struct seen *seen, uint64_t hash)
{
	struct sighting *earlier = id_map_get(&seen->hashes, hash);

	if (!earlier || earlier->is_ambiguous || earlier->link_number == seen->link_number)
		return false;
	earlier->link_number = seen->link_number;
	return true;
}

void seen_end_link(struct seen *seen)
{
	seen->link_number++;
}

static struct page *last_page(const struct seen *seen)
{
	return list_item(&seen->pages, seen->pages.ends.previous, offsetof(struct page, link));
}

static struct page *add_page(struct seen *seen, uint64_t record_id)
{
	struct page *page = NEW(struct page);

	page->record_id = record_id;
	list_append(&seen->pages, &page->link);
	return page;
}

static void put(struct seen *seen, struct page *page, uint64_t hash, uint32_t link_number)
{
	struct sighting *sighting = &page->sightings[page->count++];

	*sighting = (struct sighting){.hash = hash,
				      .link_number = link_number,
				      .is_ambiguous = id_map_remove(&seen->hashes, hash)};
	id_map_put(&seen->hashes, hash, sighting);
	seen->count++;
}

static void save_last_page(struct seen *seen, struct journal *journal)
{
	const struct page *page = last_page(seen);
	struct buffer record = {0};

	if (!seen->unsaved)
		return;
	fields_add_varint(&record, seen->bridge_id);
	for (size_t i = 0; i < page->count; i++)
		buffer_add_big_endian(&record, page->sightings[i].hash, HASH_BYTES);
	journal_put_record(journal, RECORD_BRIDGE_SEEN, page->record_id, buffer_slice(&record));
	buffer_free(&record);
	seen->unsaved = false;
}

void seen_add(struct seen *seen, struct journal *journal, uint64_t hash)
{
	struct page *page = last_page(seen);

	if (!page || page->count == PAGE_HASHES) {
		save_last_page(seen, journal);
		page = add_page(seen, journal_take_id(journal));
	}
	put(seen, page, hash, seen->link_number);
	seen->unsaved = true;
}

void seen_save(struct seen *seen, struct journal *journal, size_t kept)
{
	save_last_page(seen, journal);
	list_each(page, &seen->pages, struct page, link) {
		if (seen->count - page->count < kept)
			break;
		for (size_t i = 0; i < page->count; i++)
			if (id_map_get(&seen->hashes, page->sightings[i].hash) ==
			    &page->sightings[i])
				id_map_remove(&seen->hashes, page->sightings[i].hash);
		seen->count -= page->count;
		journal_delete_record(journal, RECORD_BRIDGE_SEEN, page->record_id);
		link_remove(&page->link);
		free(page);
	}
}

uint64_t seen_owner(const struct record *record)
{
	struct reader reader = reader_of(blob_slice(record->bytes));

	return reader_varint(&reader);
}

bool seen_restore(struct seen *seen, const struct record *record)
{
	struct reader reader = reader_of(blob_slice(record->bytes));
	struct page *page = add_page(seen, record->id);

	reader_varint(&reader);
	while (reader_has_more(&reader) && page->count < PAGE_HASHES)
		put(seen, page, reader_big_endian(&reader, HASH_BYTES), 0);
	return !reader.failed && !reader_has_more(&reader);
}
