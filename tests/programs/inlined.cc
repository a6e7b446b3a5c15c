// Much inlined code of many kinds, and a large function for the linker to discard.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#ifndef LINKAGE
#define LINKAGE
#endif
#define ALWAYS __attribute__((always_inline))
#define TIMES_4(code) code code code code

static volatile int sink;

namespace outer
{
namespace
{
struct Private {
	ALWAYS static void poke(int value)
	{
		sink = sink * value;
	}
};
} // namespace

ALWAYS inline void shared(int value)
{
	Private::poke(value);
	sink = sink + 1;
}
} // namespace outer

LINKAGE void discarded(int value)
{
	TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(outer::shared(value);)))))
}

int main(int argc, char **argv)
{
	struct Local {
		__attribute__((noinline)) static void run(int value)
		{
			outer::shared(value);
		}
	};
	std::vector<std::string> words(argv, argv + argc);
	std::sort(words.begin(), words.end(),
		  [](const std::string &a, const std::string &b) { return a.size() < b.size(); });
	std::map<std::string, int> counts;
	for (const auto &word : words)
		Local::run(++counts[word]);
	return std::printf("%zu\n", counts.size()) < 0;
}
