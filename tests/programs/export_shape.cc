/* Spends its time in inner(), which is inlined into outer(). */
namespace shape
{
static volatile long sink;

inline __attribute__((always_inline)) void inner()
{
	for (long i = 0; i < 40000000; i++)
		sink = sink + i;
}

__attribute__((noinline)) void outer()
{
	inner();
}
} // namespace shape

int main()
{
	shape::outer();
	return 0;
}
