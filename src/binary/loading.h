/* What the files that find, read and search binaries share. */
#pragma once

#include "base/map.h"
#include "binary/binary.h"
#include "binary/elf_file.h"
#include "binary/kallsyms.h"
#include "binary/process.h"

struct segment {
	uint64_t offset, size, address;
};

struct late_table {
	atomic_bool is_read;
	struct symbol_table table;
};

struct binary {
	struct binary_set *set;
	struct binary_ref ref;
	uint32_t index;
	const char *name;

	pthread_mutex_t lock;
	_Atomic enum binary_state state; /* stored last, so that the fields below need no lock */
	const struct symbol_table *functions; /* `own.table`, or for a module the kernel's */
	struct kallsyms own;		      /* beyond the table, only a kernel fills it */
	VEC(struct segment) segments;	      /* from offsets to the addresses in the tables */
	bool is_stripped;		      /* the table lacks some functions */
	VEC(struct jit_name) jit_names;	      /* from the recording; their ids follow the table's */

	/* Each is read at the first address that needs it, which `functions` cannot answer for. */
	struct late_table plt, unwind_ranges;
	uint64_t plt_start, plt_end; /* around all its sections */

	/* Under the lock. */
	struct map name_numbers;
	VEC(const char *) names;
	struct arena name_storage;
	struct unwind_tables *unwind_tables;
	struct code_image *code; /* NULL until it is disassembled */

	/* Its own lock, so that reading DWARF does not hold up those who want names. */
	pthread_mutex_t dwarf_lock;
	_Atomic(struct dwarf_index *) dwarf;
};

struct binary_set {
	struct binary_options options;
	struct intern_table keys; /* numbered like the binaries */
	VEC(struct binary *) binaries;
	struct arena strings;
	struct binary *kernel;
	atomic_int spare_descriptors;
	atomic_uint warning_counts[BINARY_MISMATCHED + 1];
	atomic_uint dwarf_warning_count;
	pthread_mutex_t download_lock;
	struct downloads *downloads; /* NULL until the first */
};

/* Reads the binary unless that was done. */
enum binary_state binary_load(struct binary *binary);

/* Warns that the binary has no names, with the reason and the next step, and returns `state`. */
enum binary_state binary_give_up(struct binary *binary, enum binary_state state, const char *format,
				 ...) PRINTF_LIKE(3, 4);

/* What the recording does not say is taken to agree. */
bool recorded_on_this_host(const struct binary_options *options);
bool recorded_on_this_kernel(const struct binary_options *options);
/* Whether the recording was written since this machine last started. */
bool recorded_since_boot(const struct binary_options *options);
int64_t time_of_boot(void);

/* Each is called once, under the binary's lock. */
enum binary_state load_file(struct binary *binary);
enum binary_state load_kernel(struct binary *kernel);
enum binary_state load_module(struct binary *binary);
enum binary_state load_jit_map(struct binary *binary);
void sort_jit_names(struct binary *binary);

typedef void table_reader(const struct elf_file *file, const struct symbol_table *functions,
			  struct symbol_table *out);
/* Fills the table from the binary's file, unless that was done. */
const struct symbol_table *load_late_table(struct binary *binary, struct late_table *late,
					   table_reader *reader);

/* Whether `ref.pid` is still the process that was recorded. */
bool binary_process_lives(const struct binary *binary, struct process_facts *out);

enum download {
	DOWNLOAD_BINARY,
	DOWNLOAD_DEBUG_FILE
};

/* False unless downloads are allowed and a server has that very build. */
bool download_file(struct binary_set *set, const struct build_id *id, enum download what,
		   struct elf_file *out);
void downloads_free(struct downloads *downloads);

/* Finds the ELF file that was mapped, for a binary that is a file, a module or the vDSO. */
enum binary_state binary_open_image(struct binary *binary, struct elf_file *out, const char **why);
/* The installed or kept debug file of that image. */
bool binary_open_debug_file(const struct binary *binary, const struct elf_file *image,
			    struct elf_file *out);
void binary_free_dwarf(struct binary *binary);
void unwind_tables_free(struct unwind_tables *tables);
/* Fills the binary's table from that file, or from its debug file. */
void binary_read_symbols(struct binary *binary, const struct elf_file *image);

/* Like binary_find_function(), by an address as objdump shows it. Does not set `start`. */
bool binary_find_by_address(struct binary *binary, uint64_t address, struct function *out,
			    struct reach *reach);
/* The recording's name for the generated code at `offset` at that time, or NULL. */
const struct jit_name *find_jit_name(const struct binary *binary, uint64_t offset, uint64_t moment,
				     struct reach *reach);
/* False unless the file has a kernel's symbols. */
bool read_vmlinux(const struct elf_file *file, struct kallsyms *out);
/* The image that has the recorded kernel's build id. */
bool open_installed_vmlinux(const struct binary *kernel, struct elf_file *out);
