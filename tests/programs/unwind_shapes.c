/* Spends its time under main > outer > middle > the shape that its argument names. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline))

static volatile long sink;

FRAME void leaf(void)
{
	for (int i = 0; i < 20000; i++)
		sink++;
}

FRAME void tiny(void)
{
	__asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15");
}

FRAME void realigned(size_t size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *sized = alloca(size);
	aligned[0] = sized[0] = 1;
	tiny();
	sink += aligned[0];
}

FRAME void handler(int number)
{
	leaf();
	sink += number;
}

/* Without tables: one keeps a frame pointer, and the other leaves its caller's alone. */
void framed(void);
void frameless(void);
__asm__(".text\n"
	".type framed, @function\n"
	"framed: push %rbp; mov %rsp, %rbp; call leaf; pop %rbp; ret\n"
	".size framed, . - framed\n"
	".type frameless, @function\n"
	"frameless: push %rax; call leaf; pop %rax; ret\n"
	".size frameless, . - frameless\n");

/* It needs no register, so the frame pointer stays main's. */
FRAME void bare(void)
{
	for (sink = 0; sink < 100000000;)
		frameless();
}

FRAME void middle(const char *shape)
{
	struct timespec now;
	if (strcmp(shape, "calls") == 0) {
		for (size_t i = 0; i < 2000; i++) {
			realigned(1 + i % 100);
			sink += (long)strlen(shape + (sink & 1));
		}
	} else if (strcmp(shape, "vdso") == 0) {
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	} else if (strcmp(shape, "dlopen") == 0) {
		void *library = dlopen("libm.so.6", RTLD_NOW);
		double (*function)(double) = (double (*)(double))dlsym(library, "cos");
		for (int i = 0; i < 2000; i++)
			sink += (long)function(i);
	} else if (strcmp(shape, "framed") == 0) {
		framed();
	} else {
		(void)raise(SIGUSR1);
	}
	sink++;
}

FRAME void *outer(void *shape)
{
	while (clock() < CLOCKS_PER_SEC / 12)
		for (int i = 0; i < 20; i++)
			middle(shape);
	return NULL;
}

int main(int argc, char **argv)
{
	static char other_stack[1 << 16];
	if (argc < 2)
		return 2;
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	struct sigaction action = { .sa_handler = handler };
	action.sa_flags = strcmp(argv[1], "altstack") == 0 ? SA_ONSTACK : 0;
	sigaction(SIGUSR1, &action, NULL);
	pthread_t thread;
	if (strcmp(argv[1], "thread") == 0)
		return pthread_create(&thread, NULL, outer, "calls") || pthread_join(thread, NULL);
	/* This makes main keep a frame pointer, which a guess further in would land on. */
	sink = (long)__builtin_frame_address(0);
	if (strcmp(argv[1], "frameless") == 0)
		bare();
	else
		outer(argv[1]);
	sink++;
	return 0;
}
