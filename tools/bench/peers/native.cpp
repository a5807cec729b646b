// SPDX-License-Identifier: GPL-2.0
// oneTBB and OpenMP tasks on the kernel benchmarks' recursions, forking at the same places.
// Usage: native ROUNDS

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>
#include <vector>

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
#define noinline __attribute__((__noinline__))

#include "../serial.h"

struct Tbb {
	static constexpr const char *name = "tbb";

	template <class Here, class Forked> static void both(Here here, Forked forked)
	{
		tbb::parallel_invoke(forked, here);
	}

	template <class Root> static long run(int threads, Root root)
	{
		return tbb::task_arena(threads).execute(root);
	}
};

struct OpenMp {
	static constexpr const char *name = "openmp";

	template <class Here, class Forked> static void both(Here here, Forked forked)
	{
#pragma omp task shared(forked)
		forked();
		here();
#pragma omp taskwait
	}

	template <class Root> static long run(int threads, Root root)
	{
		long result;

#pragma omp parallel num_threads(threads)
#pragma omp single
		result = root();
		return result;
	}
};

template <class Peer> static long fib(long n)
{
	long a, b;

	if (n < 2)
		return n;
	Peer::both([&] { b = fib<Peer>(n - 2); }, [&] { a = fib<Peer>(n - 1); });
	return a + b;
}

template <class Peer> static long queens(board rest)
{
	long a, b;

	if (!rest.choices)
		return !rest.vacant;
	board next = board_place(&rest);
	if (!rest.choices)
		return queens<Peer>(next);
	Peer::both([&] { a = queens<Peer>(next); }, [&] { b = queens<Peer>(rest); });
	return a + b;
}

// The nodes in the subtrees of the first children of a parent.
template <class Peer> static long uts(const uts_node &parent, u32 count)
{
	long a = 0, b = 0;
	auto last = [&] {
		uts_node node;

		uts_child(&node, &parent, count - 1);
		a = 1 + uts<Peer>(node, uts_children(&node));
	};

	if (count > 1)
		Peer::both(last, [&] { b = uts<Peer>(parent, count - 1); });
	else if (count)
		last();
	return a + b;
}

template <class Work> static void measure(const char *name, std::string who, long want, Work work)
{
	auto start = std::chrono::steady_clock::now();
	long result = work();
	std::chrono::duration<double, std::nano> ns = std::chrono::steady_clock::now() - start;

	if (result != want) {
		fprintf(stderr, "%s by %s is %ld, not %ld\n", name, who.c_str(), result, want);
		exit(EXIT_FAILURE);
	}
	printf("%s,%s,ns,%.0f\n", name, who.c_str(), ns.count());
}

// The work is given a Tbb or an OpenMp, for its type.
template <class Serial, class Work>
static void contest(const char *name, long want, Serial serial, Work work)
{
	auto enter = [&](auto peer, int threads) {
		measure(name, peer.name + ("-" + std::to_string(threads)), want,
			[&] { return peer.run(threads, [&] { return work(peer); }); });
	};

	measure(name, "user", want, serial);
	for (int threads = 1; threads <= 2; threads++) {
		enter(Tbb(), threads);
		enter(OpenMp(), threads);
	}
}

static void contest_uts(const char *name, unsigned int tree, long nodes)
{
	uts_node root;

	uts_root(&root, tree);
	contest(name, nodes, [&] { return uts_serial(tree); },
		[&](auto peer) { return 1 + uts<decltype(peer)>(root, uts_children(&root)); });
}

static void measure_sort()
{
	std::vector<u64> array(10000000);

	std::generate(array.begin(), array.end(), std::mt19937_64());
	measure("sort-op", "tbb", 0, [&] { return tbb::parallel_sort(array), 0; });
}

static void one_round()
{
	contest("fib", FIB_RESULT, [] { return fib_serial(opaque(FIB_N)); },
		[](auto peer) { return fib<decltype(peer)>(FIB_N); });
	contest("queens", QUEENS_RESULT, [] { return queens_serial(board_empty(opaque(QUEENS_N))); },
		[](auto peer) { return queens<decltype(peer)>(board_empty(QUEENS_N)); });
	contest_uts("t1", 1, T1_NODES);
	contest_uts("t3", 3, T3_NODES);
	measure_sort();
}

int main(int argc, char **argv)
{
	tbb::global_control deep(tbb::global_control::thread_stack_size, 256 << 20);

	for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds; rounds--)
		one_round();
}
