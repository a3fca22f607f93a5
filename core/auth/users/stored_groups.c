#include "auth/users/stored_groups.h"

#include "base/fields.h"

enum group_tag {
	TAG_NAME = 1,
	TAG_RIGHTS,
	TAG_CREATED,
	TAG_COUNT,
};

static void forget(struct stored_groups *groups, struct stored_group *group)
{
	size_t index = groups->all.count - 1;

	while (groups->all.items[index] != group)
		index--;
	array_remove(&groups->all, index);
	name_map_remove(&groups->by_name, &group->named);
	rights_free(&group->rights);
	free(group);
}

void stored_groups_free(struct stored_groups *groups)
{
	while (groups->all.count)
		forget(groups, groups->all.items[groups->all.count - 1]);
	array_free(&groups->all);
}

struct stored_group *stored_groups_find(const struct stored_groups *groups, struct slice name)
{
	return name_map_find(&groups->by_name, name, struct stored_group);
}

size_t stored_groups_count_admins(const struct stored_groups *groups)
{
	size_t count = 0;

	array_each(group, &groups->all)
		count += (*group)->rights.role == ROLE_ADMIN;
	return count;
}

static struct stored_group *add(struct stored_groups *groups, struct slice name, uint64_t id,
				int64_t created_ms)
{
	struct stored_group *group = memory_zeroed(1, sizeof(*group) + name.length + 1);
	size_t index = groups->all.count;

	slice_copy(group->name, name);
	group->named.name = (struct slice){group->name, name.length};
	group->id = id;
	group->created_ms = created_ms;
	while (index && slice_compare(groups->all.items[index - 1]->named.name, name) > 0)
		index--;
	array_insert(&groups->all, index, group);
	name_map_put(&groups->by_name, &group->named);
	return group;
}

void stored_groups_put(struct stored_groups *groups, struct journal *journal, struct slice name,
		       struct rights rights, int64_t now_ms)
{
	struct stored_group *group = stored_groups_find(groups, name);
	struct buffer encoded = {0};
	struct buffer record = {0};

	if (!group)
		group = add(groups, name, journal_take_id(journal), now_ms);
	rights_free(&group->rights);
	group->rights = rights;
	rights_encode(&rights, &encoded);
	fields_put_bytes(&record, TAG_NAME, name);
	fields_put_bytes(&record, TAG_RIGHTS, buffer_slice(&encoded));
	fields_put_number(&record, TAG_CREATED, (uint64_t)group->created_ms);
	journal_put_record(journal, RECORD_GROUP, group->id, buffer_slice(&record));
	buffer_free(&encoded);
	buffer_free(&record);
}

void stored_groups_remove(struct stored_groups *groups, struct journal *journal,
			  struct stored_group *group)
{
	journal_delete_record(journal, RECORD_GROUP, group->id);
	forget(groups, group);
}

bool stored_groups_apply_record(struct stored_groups *groups, const struct record *record,
				bool deleted)
{
	struct field field[TAG_COUNT];
	struct rights rights = {0};

	array_each(group, &groups->all)
		if ((*group)->id == record->id) {
			forget(groups, *group);
			break;
		}
	if (deleted)
		return true;
	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    !field[TAG_NAME].bytes.length || !rights_decode(&rights, field[TAG_RIGHTS].bytes)) {
		rights_free(&rights);
		return false;
	}

	struct stored_group *namesake = stored_groups_find(groups, field[TAG_NAME].bytes);

	/* A group that was deleted and created again may arrive before its deletion does. */
	if (namesake)
		forget(groups, namesake);
	add(groups, field[TAG_NAME].bytes, record->id, (int64_t)field[TAG_CREATED].number)->rights =
		rights;
	return true;
}

void stored_groups_add_names(const struct stored_groups *groups, struct buffer *list)
{
	array_each(group, &groups->all)
		fields_add_sized(list, (*group)->named.name);
}

bool stored_groups_find_rights(const struct stored_groups *groups,
			       const struct user_groups *membership, struct rights *rights)
{
	struct reader names = reader_of(buffer_slice(&membership->groups));
	bool has_role = membership->has_role;

	*rights = (struct rights){.role = membership->role};
	while (reader_has_more(&names)) {
		const struct stored_group *group = stored_groups_find(groups, reader_sized(&names));

		if (group && has_role)
			rights_unite(rights, &group->rights);
		else if (group)
			*rights = rights_copy(&group->rights);
		has_role |= group != NULL;
	}
	return has_role;
}

bool stored_groups_update_principal(const struct stored_groups *groups,
				    const struct user_groups *membership,
				    struct principal *principal, bool *changed)
{
	struct rights rights;

	if (!stored_groups_find_rights(groups, membership, &rights))
		return false;
	*changed |= !rights_equal(&principal->rights, &rights);
	rights_free(&principal->rights);
	principal->rights = rights;
	return true;
}
