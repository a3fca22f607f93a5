#include "store/common/backup_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

void backup_file_init(struct backup_file *file, const char *directory)
{
	*file = (struct backup_file){.path = path_in(directory, "backup.partial")};
	list_init(&file->requester);
	unlink(file->path.text);
}

bool backup_file_begin(struct backup_file *file, struct store_backup *requester)
{
	struct status refusal = {0};

	if (file->busy)
		status_set(&refusal, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
	else if ((file->fd = open(file->path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) <
		 0)
		file_fail("write", file->path.text, &refusal);
	if (refusal.code) {
		requester->request.done(&requester->request, &refusal);
		return false;
	}
	file->busy = true;
	file->keep_free_bytes = requester->keep_free_bytes;
	list_append(&file->requester, &requester->request.link);
	return true;
}

bool backup_file_check_space(const struct backup_file *file, struct status *status)
{
	struct statvfs disk;

	return fstatvfs(file->fd, &disk) ||
	       disk.f_bavail * disk.f_frsize >= file->keep_free_bytes ||
	       status_fail(status, STATUS_DISK_FULL,
			   "the data directory, where it is built, ran short of space; free some, "
			   "or lower limits.disk_free_bytes.");
}

void backup_file_end(struct backup_file *file, const struct status *failure)
{
	struct store_backup *requester =
		list_take(&file->requester, struct store_backup, request.link);
	struct stat about = {0};

	unlink(file->path.text);
	file->busy = false;
	if (requester && !failure->code) {
		fstat(file->fd, &about);
		requester->fd = file->fd;
		requester->bytes = (uint64_t)about.st_size;
	} else {
		close(file->fd);
	}
	if (requester)
		requester->request.done(&requester->request, failure->code ? failure : NULL);
}
