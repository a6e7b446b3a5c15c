/* The linker sends these calls here, so that an input does the same on every machine. */
#define _GNU_SOURCE 1
#include <fcntl.h>

#include "binary/loading.h"
#include "fuzz.h"
#include "timeline/spaces.h"

#define WRAP(type, name, ...)                                   \
	type real_##name(__VA_ARGS__) __asm__("__real_" #name); \
	type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
	type wrap_##name(__VA_ARGS__)

static bool is_hiding;

void hide_binaries(void)
{
	is_hiding = true;
}

WRAP(enum binary_state, binary_open_image, struct binary *binary, struct elf_file *out,
     const char **why)
{
	*why = "it is hidden";
	return is_hiding ? BINARY_MISSING : real_binary_open_image(binary, out, why);
}

WRAP(enum binary_state, load_file, struct binary *binary)
{
	return is_hiding ? binary_give_up(binary, BINARY_MISSING, "it is hidden")
			 : real_load_file(binary);
}

WRAP(enum binary_state, load_kernel, struct binary *binary)
{
	return is_hiding ? BINARY_MISSING : real_load_kernel(binary);
}

WRAP(enum binary_state, load_module, struct binary *binary)
{
	return is_hiding ? BINARY_MISSING : real_load_module(binary);
}

WRAP(enum binary_state, load_jit_map, struct binary *binary)
{
	if (!is_hiding)
		return real_load_jit_map(binary);
	sort_jit_names(binary);
	return BINARY_READ;
}

WRAP(void, spaces_init, struct spaces *spaces)
{
	real_spaces_init(spaces);
	spaces->seed = 1;
}

WRAP(int, takt_tracefs_open, void)
{
	return open("tracing", O_RDONLY | O_CLOEXEC);
}
