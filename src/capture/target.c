#include "capture/target.h"

#include <unistd.h>

#include "base/file.h"
#include "capture/tasks.h"

void target_options_free(struct target_options *options)
{
	VEC_FREE(&options->pids);
	VEC_FREE(&options->tids);
	VEC_FREE(&options->cpus);
}

static void add_task(struct target *target, pid_t pid, pid_t tid)
{
	if (map_get(&target->known_tasks, tid) != MAP_ABSENT)
		return;
	map_put(&target->known_tasks, tid, target->tasks.count);
	VEC_PUSH(&target->tasks, (struct task){ pid, tid });
}

static bool has_process(const struct target *target, pid_t pid)
{
	VEC_FOR_EACH(process, &target->processes)
		if (*process == (uint32_t)pid)
			return true;
	return false;
}

static void look_at_processes(struct target *target, bool adopt_children)
{
	id_list running = { 0 };
	list_processes(&running);
	VEC_FOR_EACH(pid, &running) {
		if (map_get(&target->seen_running, *pid) != MAP_ABSENT)
			continue;
		map_put(&target->seen_running, *pid, 0);
		struct task_status status;
		if (adopt_children && read_task_status((pid_t)*pid, &status) &&
		    has_process(target, status.parent))
			VEC_PUSH(&target->processes, *pid);
	}
	VEC_FREE(&running);
}

/* False if a listing came out short: the kernel's can skip a thread while another one ends. */
static bool add_threads(struct target *target)
{
	id_list threads = { 0 };
	bool is_whole = true;
	VEC_FOR_EACH(pid, &target->processes) {
		struct task_status status = { 0 };
		read_task_status((pid_t)*pid, &status);
		threads.count = 0;
		list_threads((pid_t)*pid, &threads);
		is_whole &= threads.count >= (size_t)status.threads;
		VEC_FOR_EACH(tid, &threads)
			add_task(target, (pid_t)*pid, (pid_t)*tid);
	}
	VEC_FREE(&threads);
	return is_whole;
}

bool target_refresh(struct target *target)
{
	if (target->kind != TARGET_TASKS || !target->inherits)
		return false;
	size_t before = target->tasks.count;
	look_at_processes(target, true);
	return !add_threads(target) || target->tasks.count > before;
}

static struct error *resolve_tasks(const struct target_options *options, struct target *target)
{
	struct task_status status;
	look_at_processes(target, false);
	VEC_FOR_EACH(pid, &options->pids) {
		if (!read_task_status((pid_t)*pid, &status))
			return error_new("there is no process %u", *pid);
		VEC_PUSH(&target->processes, (uint32_t)status.pid);
	}
	VEC_FOR_EACH(tid, &options->tids) {
		if (!read_task_status((pid_t)*tid, &status))
			return error_new("there is no thread %u", *tid);
		add_task(target, status.pid, (pid_t)*tid);
	}
	add_threads(target);
	return NULL;
}

static struct error *resolve_cpus(const id_list *wanted, struct target *out)
{
	AUTO_FREE char *online = file_read_line("/sys/devices/system/cpu/online");
	if (!online)
		online = xasprintf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	TRY(parse_id_list(online, &out->cpus));
	VEC_FOR_EACH(cpu, wanted)
		if (!id_list_contains(&out->cpus, *cpu))
			return error_usage("CPU %u is not online; this machine has %s", *cpu,
					   online);
	size_t kept = 0;
	VEC_FOR_EACH(cpu, &out->cpus) {
		if (!wanted->count || id_list_contains(wanted, *cpu))
			out->cpus.items[kept++] = *cpu;
		else
			VEC_PUSH(&out->other_cpus, *cpu);
	}
	out->cpus.count = kept;
	return NULL;
}

struct error *target_resolve(const struct target_options *options, pid_t program,
			     struct target *out)
{
	bool names_tasks = target_names_tasks(options);
	bool names_cpus = target_names_cpus(options);
	*out = (struct target){ .kind = names_tasks  ? TARGET_TASKS
					: names_cpus ? TARGET_CPUS
						     : TARGET_PROGRAM };
	if (names_tasks && names_cpus)
		return error_usage("-p and -t cannot be combined with -a or -C");
	if (options->pids.count && options->tids.count)
		return error_usage("-p cannot be combined with -t");
	if (!names_tasks && !names_cpus && !program)
		return error_usage(
			"name a command to run, a process with -p, or all CPUs with -a\n"
			"Where perf record takes no target to mean -a, takt needs the flag.");
	out->inherits = !options->no_inherit && !names_cpus && !options->tids.count;
	TRY(resolve_cpus(&options->cpus, out));
	if (names_tasks)
		return resolve_tasks(options, out);
	add_task(out, names_cpus ? -1 : program, names_cpus ? -1 : program);
	return NULL;
}

void target_free(struct target *target)
{
	VEC_FREE(&target->cpus);
	VEC_FREE(&target->other_cpus);
	VEC_FREE(&target->tasks);
	VEC_FREE(&target->processes);
	map_free(&target->known_tasks);
	map_free(&target->seen_running);
}
