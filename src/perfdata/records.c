/* The records that are not samples. Each loader returns false if its record is damaged. */
#include "perfdata/loader.h"

enum {
	EVENT_UPDATE_NAME = 2,
	LOST_SAMPLES_FILTERED = 1 << 15, /* dropped on purpose, by perf's --filter */
};

size_t load_trailer(struct loader *loader, const uint8_t *record, struct sample *out)
{
	struct recording_totals *totals = &loader->recording->totals;
	size_t size = decode_trailer(loader->recording, record, out);
	if (out->time) {
		totals->first_time = MIN(totals->first_time, out->time);
		totals->last_time = MAX(totals->last_time, out->time);
	}
	return size;
}

static bool add_change(struct loader *loader, const struct change *change)
{
	VEC_PUSH(&loader->recording->changes, *change);
	VEC_PUSH(&loader->samples_before_change, loader->recording->totals.samples);
	return true;
}

static bool add_mapping(struct loader *loader, struct change *change, struct mapped_file *file,
			struct cursor *path)
{
	file->path = intern_string(&loader->recording->strings, cursor_string(path));
	if (path->overran)
		return false;
	change->file = number_file(loader, file);
	return add_change(loader, change);
}

bool mapped_file_take_identity(struct cursor *in, uint16_t misc, struct mapped_file *file)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		file->id.size = (uint8_t)cursor_u32(in);
		const uint8_t *bytes = cursor_take(in, BUILD_ID_MAX);
		if (!bytes || file->id.size > BUILD_ID_MAX)
			return false;
		memcpy(file->id.bytes, bytes, file->id.size);
	} else {
		file->major = cursor_u32(in);
		file->minor = cursor_u32(in);
		file->inode = cursor_u64(in);
		file->inode_generation = cursor_u64(in);
	}
	return true;
}

static bool load_mmap(struct loader *loader, struct perf_event_header header, struct cursor in,
		      struct change *change)
{
	uint16_t mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_guest =
		mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
	if (is_guest || (header.misc & PERF_RECORD_MISC_MMAP_DATA))
		return true;
	struct mapped_file file = { 0 };
	change->kind = mode == PERF_RECORD_MISC_KERNEL ? CHANGE_KERNEL_MAP : CHANGE_MAP;
	change->pid = cursor_u32(&in);
	change->tid = cursor_u32(&in);
	change->map.start = cursor_u64(&in);
	change->map.size = cursor_u64(&in);
	change->map.offset = cursor_u64(&in);
	if (header.type == PERF_RECORD_MMAP2) {
		if (!mapped_file_take_identity(&in, header.misc, &file))
			return false;
		cursor_u64(&in); /* protection and flags */
	}
	return add_mapping(loader, change, &file, &in);
}

static bool load_kernel_symbol(struct loader *loader, struct cursor in, struct change *change)
{
	struct mapped_file file = { 0 };
	change->map.start = cursor_u64(&in);
	change->map.size = cursor_u32(&in);
	cursor_u16(&in); /* type */
	change->kind = cursor_u16(&in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
			       ? CHANGE_KERNEL_SYMBOL_GONE
			       : CHANGE_KERNEL_SYMBOL;
	return add_mapping(loader, change, &file, &in);
}

static bool load_comm(struct loader *loader, uint16_t misc, struct cursor in, struct change *change)
{
	change->kind = misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_COMM;
	change->pid = cursor_u32(&in);
	change->tid = cursor_u32(&in);
	change->comm = intern_string(&loader->recording->strings, cursor_string(&in));
	return !in.overran && add_change(loader, change);
}

static bool load_fork(struct loader *loader, uint16_t misc, struct cursor in, struct change *change)
{
	change->kind = misc & PERF_RECORD_MISC_FORK_EXEC ? CHANGE_FOUND : CHANGE_FORK;
	change->pid = cursor_u32(&in);
	change->parent.pid = cursor_u32(&in);
	change->tid = cursor_u32(&in);
	change->parent.tid = cursor_u32(&in);
	return !in.overran && add_change(loader, change);
}

/* The kernel tells of a loss once it can write again, so it began after the CPU's last record. */
static void add_loss(struct loader *loader, const struct sample *trailer, uint64_t count)
{
	struct recording *recording = loader->recording;
	uint64_t since = trailer->cpu < recording->cpus.count
				 ? recording->cpus.items[trailer->cpu].last_time
				 : 0;
	VEC_PUSH(&recording->losses,
		 (struct loss){ MIN(since, trailer->time), trailer->time, trailer->cpu });
	loader->lost_in_rings += count;
}

static void add_task_edge(struct recording *recording, const struct sample *trailer, bool is_exit)
{
	if (trailer->time && trailer->cpu < MAX_CPUS)
		VEC_PUSH(&recording->task_edges,
			 (struct task_edge){ trailer->time, trailer->pid, trailer->tid,
					     trailer->cpu, is_exit });
}

static bool load_kernel_record(struct loader *loader, const uint8_t *record, struct cursor in)
{
	/* `in` keeps the trailer, because old perfs leave it off some records. */
	struct perf_event_header header = record_header(record);
	struct sample trailer;
	load_trailer(loader, record, &trailer);
	struct change change = { .moment = trailer.time };
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return load_mmap(loader, header, in, &change);
	case PERF_RECORD_KSYMBOL:
		return load_kernel_symbol(loader, in, &change);
	case PERF_RECORD_EXIT:
		/* The trailer has no ids if the task is reaped already. */
		trailer.pid = cursor_u32(&in);
		cursor_u32(&in); /* parent */
		trailer.tid = cursor_u32(&in);
		add_task_edge(loader->recording, &trailer, true);
		break;
	case PERF_RECORD_COMM:
		if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
			add_task_edge(loader->recording, &trailer, false);
		return load_comm(loader, header.misc, in, &change);
	case PERF_RECORD_FORK:
		return load_fork(loader, header.misc, in, &change);
	case PERF_RECORD_LOST:
		cursor_u64(&in); /* id */
		add_loss(loader, &trailer, cursor_u64(&in));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		/* Without a time, it is the recorder's closing total of the above. */
		if (!(header.misc & LOST_SAMPLES_FILTERED))
			*(change.moment ? &loader->lost_in_hardware : &loader->lost_in_totals) +=
				cursor_u64(&in);
		break;
	case PERF_RECORD_THROTTLE:
		loader->recording->totals.throttles++;
		break;
	default:
		break;
	}
	return !in.overran;
}

static bool load_jit_name(struct recording *recording, struct cursor in)
{
	struct jit_name name = { .pid = cursor_u32(&in) };
	name.line = cursor_u32(&in);
	name.since = cursor_u64(&in);
	name.start = cursor_u64(&in);
	name.size = cursor_u64(&in);
	name.name = intern_string(&recording->strings, cursor_string(&in));
	if (!in.overran)
		VEC_PUSH(&recording->jit_names, name);
	return !in.overran;
}

static bool load_note(struct loader *loader, struct cursor in)
{
	struct recording *recording = loader->recording;
	switch (cursor_u64(&in)) {
	case NOTE_BEGIN:
		loader->awaits_end_note = true;
		break;
	case NOTE_END:
		loader->awaits_end_note = false;
		break;
	case NOTE_FILE_ID:
		return load_file_note(loader, in);
	case NOTE_JIT_NAME:
		return load_jit_name(recording, in);
	case NOTE_KERNEL_SYMBOLS:
		recording->header.kernel_symbols_key =
			intern_string(&recording->strings, cursor_string(&in));
		break;
	case NOTE_EVENT_TOTAL: {
		uint64_t index = cursor_u64(&in);
		if (index >= recording->events.count)
			return false;
		recording->events.items[index].total_count = cursor_u64(&in);
		recording->events.items[index].running_ns = cursor_u64(&in);
		break;
	}
	default:
		break;
	}
	return !in.overran;
}

static bool load_event_type(struct loader *loader, struct cursor in)
{
	uint64_t config = cursor_u64(&in);
	if (config == load_u64(NOTE_MAGIC))
		return load_note(loader, in);
	name_tracepoint(loader, config, in);
	return true;
}

static bool load_event_update(struct loader *loader, struct cursor in)
{
	uint64_t kind = cursor_u64(&in);
	const struct event *event = event_of_id(loader->recording, cursor_u64(&in));
	if (event && kind == EVENT_UPDATE_NAME)
		name_event(loader, event->index, cursor_string(&in));
	return !in.overran;
}

static bool load_recorder_record(struct loader *loader, struct perf_event_header header,
				 struct cursor in)
{
	switch (header.type) {
	case RECORD_EVENT_TYPE:
		return load_event_type(loader, in);
	case RECORD_BUILD_ID:
		return load_build_id(loader, header.misc, in);
	case RECORD_EVENT_UPDATE:
		return load_event_update(loader, in);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&in);
		return load_feature(loader, feature, in);
	}
	case RECORD_AUXTRACE_INFO:
		loader->recording->totals.has_hardware_trace = true;
		return true;
	default:
		return true;
	}
}

struct error *load_record(struct loader *loader, const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	if (header.type == RECORD_ATTR) {
		uint32_t size = cursor_left(&in) >= 8
					? load_u32(in.at + offsetof(struct perf_event_attr, size))
					: 0;
		struct cursor attr = cursor_split(&in, size ? size : PERF_ATTR_SIZE_VER0);
		return load_event(loader, attr, in);
	}
	if (header.type < RECORD_FIRST_FROM_RECORDER ? !load_kernel_record(loader, record, in)
						     : !load_recorder_record(loader, header, in))
		loader->damaged_records++;
	return NULL;
}
